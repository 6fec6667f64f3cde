"""Trains the U-Net of the colour cue on photos with several people's segmentations.

Its first four outputs rise at borders, and the next eight are alike within a region.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from skimage.color import rgb2lab
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from unet import UNet, crop, parse_arguments, random_window, train

BATCH, SIDE, PEOPLE = 8, 160, 5
PAIRS, REACH, LINE_SAMPLES = 768, 52, 24
INPUT_SCALE = 1 / 25

Example = tuple[Tensor, Tensor]


def make_example(rgb: NDArray[np.float64], labels: list[NDArray[np.int32]]) -> Example:
    lab = rgb2lab(np.clip(rgb / np.quantile(rgb, 0.999), 0, 1)).transpose(2, 0, 1)
    return torch.tensor(lab, dtype=torch.float32), torch.tensor(np.stack(labels).astype(np.float32))


def read_example(path: Path) -> Example:
    files = sorted((path.parent.parent / "labels").glob(f"{path.stem}_*.png"))
    rgb = np.asarray(Image.open(path).convert("RGB"), np.float64)
    return make_example(rgb, [np.asarray(Image.open(file)) for file in files])


def draw_example(random: np.random.Generator) -> Example:
    """Flat shapes, faint or bold and clean or noisy, of which photos have too few."""
    canvas = Image.new("L", (400, 400))
    for label in range(1, random.integers(4, 20)):
        x, y = random.uniform(-40, 380, 2)
        width, height = np.exp(random.uniform(2.7, 5.5, 2))
        shape = ImageDraw.Draw(canvas).ellipse if label % 2 else ImageDraw.Draw(canvas).rectangle
        shape((x, y, x + width, y + height), label)
    labels = np.asarray(canvas)
    contrast = np.exp(random.uniform(-2.5, -0.7))
    palette = 0.5 + contrast * random.uniform(-1, 1, (20, 3))
    blur = max(0, random.uniform(-1, 2))
    rgb = gaussian_filter(palette[labels], (blur, blur, 0))
    rgb += max(0, random.uniform(-0.1, 0.25)) * contrast * random.normal(size=rgb.shape)
    return make_example(rgb, [labels])


def vary(random: np.random.Generator, example: Example) -> Example:
    lab, labels = example
    window = random_window(random, lab, SIDE, SIDE * np.exp(random.uniform(-0.35, 0.3)))
    light, a, b = crop(lab, window, "bilinear")
    light = 100 * (light.clamp(0) / 100) ** np.exp(random.normal(0, 0.2)) * random.uniform(0.8, 1.1)
    hue = random.normal(0, 0.2) if random.random() < 0.7 else random.uniform(0, 2 * np.pi)
    chroma = np.exp(random.normal(0, 0.25) + 1j * hue) * (random.random() > 0.07)
    a, b = chroma.real * a - chroma.imag * b, chroma.imag * a + chroma.real * b
    people = np.resize(random.permutation(len(labels)), PEOPLE)
    pixels = torch.stack([light, a, b, torch.zeros_like(a)]) * INPUT_SCALE
    return pixels, crop(labels[people], window, "nearest")


def border_loss(logits: Tensor, labels: Tensor) -> Tensor:
    borders = torch.zeros_like(labels)
    borders[..., 1:] += labels[..., 1:] != labels[..., :-1]
    borders[..., 1:, :] += labels[..., 1:, :] != labels[..., :-1, :]
    share = nn.functional.avg_pool2d(borders, 2).gt(0).float().mean(1)
    return cross_entropy(logits - 1, share, pos_weight=torch.tensor(5.0))


def pair_loss(maps: Tensor, labels: Tensor, judge: nn.Module) -> Tensor:
    """Of telling whether two places lie in one region, from about what the cue measures."""
    side = SIDE // 2
    first = side * torch.rand(BATCH, PAIRS, 1, 2)
    turn = torch.polar(4 + (REACH - 4) * torch.rand(BATCH, PAIRS, 1), 7 * torch.rand(PAIRS, 1))
    second = (side - (side - (first + torch.view_as_real(turn)).abs()).abs()).clamp(max=side - 0.01)
    line = first.lerp(second, torch.linspace(0, 1, LINE_SAMPLES)[:, None]).long()
    places = (torch.arange(BATCH)[:, None, None] * side + line[..., 0]) * side + line[..., 1]

    def look_up(channels: Tensor, at: Tensor) -> Tensor:
        table = channels.permute(0, 2, 3, 1).flatten(0, 2)
        return table.index_select(0, at.flatten()).unflatten(0, at.shape)

    ends = places[..., [0, -1]]
    edges = look_up(maps[:, :4], places)
    traits = look_up(maps[:, 4:12], ends)
    people = look_up(labels[..., ::2, ::2], ends)
    distances = [
        edges.max(2).values,
        edges.mean(2),
        edges[:, :, 0].maximum(edges[:, :, -1]),
        (traits[:, :, 0] - traits[:, :, 1]).abs(),
        (first - second).norm(dim=-1) / 20,
    ]
    same = (people[:, :, 0] == people[:, :, 1]).float().mean(-1)
    return cross_entropy(judge(torch.cat(distances, -1))[..., 0], same)


def main() -> None:
    arguments = parse_arguments(__doc__, steps=9000)
    random = np.random.default_rng(0)
    examples = [read_example(path) for path in sorted((arguments.folder / "images").iterdir())]
    drawn = [draw_example(random) for _ in range(60)]
    net = UNet([16, 32, 48, 48])
    judge = nn.Sequential(nn.Linear(21, 16), nn.SiLU(), nn.Linear(16, 1))

    def next_loss() -> Tensor:
        pools = [drawn if random.random() < 0.06 else examples for _ in range(BATCH)]
        batch = [vary(random, pool[random.integers(len(pool))]) for pool in pools]
        pixels, labels = (torch.stack(part) for part in zip(*batch, strict=True))
        maps = net(pixels)
        return border_loss(maps[:, 0], labels) + pair_loss(maps, labels, judge)

    train(net, judge.parameters(), next_loss, arguments.steps)
    net.save(arguments.output, INPUT_SCALE)


if __name__ == "__main__":
    main()
