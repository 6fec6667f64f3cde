"""Trains the U-Net of the cell cue on bright cells with one label each.

Its outputs are the log-odds of being in a cell, the way to that cell's centre, the logarithm of
the typical cell's diameter over DIAMETER, and for each of OFFSETS the log-odds that the pixel there
is in the same cell.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from unet import UNet, crop, parse_arguments, random_window, train

BATCH, SIDE = 8, 128
# As in kernels/image/cells.hpp and host/image/cells_cue.cpp.
OFFSETS = (
    *((0, 1), (0, 3), (0, 6), (1, -1), (1, 0), (1, 1)),
    *((2, -2), (2, 2), (3, 0), (4, -4), (4, 4), (6, 0)),
)
DIAMETER = 20
# Of the logarithm of the size. Further off, the network learns only where cells are and how large.
TOLERANCE = 0.5
# Every fourth image is kept aside, to check on.
HELD_OUT = 4

Floats = NDArray[np.float32]
Labels = NDArray[np.int64]
Example = tuple[Floats, Labels]


def read_example(path: Path) -> Example:
    grey = np.asarray(Image.open(path), np.float32)
    low, high = np.quantile(gaussian_filter(grey, 1), [0.02, 0.999])
    labels = np.asarray(Image.open(path.parent.parent / "labels" / path.name), np.int64)
    return ((grey - low) / (high - low)).astype(np.float32), labels


def draw_example(random: np.random.Generator) -> Example:
    """Ellipses with flat or domed profiles, which touch with no dark line between them."""
    y, x = np.mgrid[:192, :192]
    depth, grey = np.zeros((2, 192, 192), np.float32)
    labels = np.zeros((192, 192), np.int64)
    dome, spread = max(0, random.uniform(-0.5, 1)), max(0, random.uniform(-0.2, 0.6))
    centres = [np.inf + 0j]
    for label in range(1, random.integers(20, 250)):
        centre, radius = complex(*random.uniform(0, 192, 2)), random.uniform(9, 13)
        if np.abs(np.array(centres) - centre).min() < 8 + radius * 0.8:
            continue
        centres.append(centre)
        z = (x + 1j * y - centre) * np.exp(1j * random.uniform(0, np.pi)) / radius
        stretch = 1 + max(0, random.uniform(-0.2, 0.3))
        own = 1 - np.hypot(z.real / stretch, z.imag * stretch)
        won = own > depth
        depth[won], labels[won] = own[won], label
        grey[won] = (1 - spread * random.random()) * (1 - dome * 0.7 * (1 - own[won]) ** 2)
    return gaussian_filter(grey, random.uniform(0, 1.5)), labels


def cut_out(random: np.random.Generator, example: Example, diameter: float) -> Example:
    """Resampled so that the typical cell has the diameter."""
    grey, labels = (torch.from_numpy(part)[None].float() for part in example)
    areas = np.bincount(example[1].ravel())[1:]
    shrink = 2 * np.sqrt(np.median(areas[areas > 0]) / np.pi) / diameter
    window = random_window(random, grey, SIDE, SIDE * shrink)
    # Mirroring would make two cells of each at the border, so what lies outside has no label.
    known = crop(labels + 1, window, "nearest", "zeros")[0].long() - 1
    return crop(grey, window, "bilinear", "border")[0].numpy(), known.numpy()


def crowd(example: Example, other: Example) -> Example:
    """Adds the other's cells that fit in, since few of the real ones touch."""
    (grey, labels), (more_grey, more) = example, (other[0], np.maximum(other[1], 0))
    areas = np.bincount(more.ravel())
    fits = np.bincount(more.ravel(), (labels != 0).ravel()) < 0.15 * areas
    added = fits[more] & (more > 0)
    halo = np.minimum(1, 2.5 * gaussian_filter(added.astype(np.float32), 1.5))
    merged = np.where(added & (labels == 0), more + labels.max(), labels)
    return np.maximum(grey, halo * more_grey), merged


def vary(random: np.random.Generator, example: Example) -> tuple[Tensor, Tensor, Tensor]:
    size = random.uniform(-1.2, 2.2) if random.random() < 0.3 else random.uniform(-1, 1) * TOLERANCE
    diameter = DIAMETER * np.exp(size)
    cut = cut_out(random, example, diameter)
    for _ in range(random.choice([0, 0, 1, 2])):
        cut = crowd(cut, cut_out(random, example, diameter))
    grey, labels = cut
    if random.random() < 0.03:
        grey, labels = 0 * grey, 0 * labels
    if random.random() < 0.25:
        grey = gaussian_filter(grey, random.uniform(0.5, 2))
    ramp = np.linspace(0, 1, SIDE, dtype=np.float32)
    gain = np.exp(random.normal(-0.15, 0.35))
    grey = gain * np.sign(grey) * np.abs(grey) ** np.exp(random.normal(0, 0.15))
    if random.random() < 0.3:
        grey = grey + random.uniform(-0.05, 0.4) + random.uniform(0, 0.3) * ramp**2
    if random.random() < 0.4:
        noise = gaussian_filter(random.normal(size=grey.shape), random.uniform(0, 1.5))
        grey = grey + gain * np.exp(random.uniform(-5, -1.9)) * noise / noise.std()
    pixels = np.stack([grey, grey / (0.2 + np.abs(grey)), 0 * grey, 0 * grey])
    return torch.tensor(pixels, dtype=torch.float32), torch.from_numpy(labels), torch.tensor(size)


def ways_to_centres(labels: Tensor) -> tuple[Tensor, Tensor]:
    """In radii, and each pixel's cell's area."""
    side = labels.shape[-1]
    cells = (labels.clamp(0) + (labels.max() + 1) * torch.arange(BATCH)[:, None, None]).flatten()
    places = torch.cartesian_prod(torch.arange(side), torch.arange(side)).repeat(BATCH, 1).float()
    areas = torch.bincount(cells)[cells]
    centres = torch.stack([torch.bincount(cells, axis)[cells] / areas for axis in places.T], 1)
    ways = (centres - places) / (areas[:, None] / np.pi).sqrt()
    return ways.reshape(BATCH, side, side, 2).permute(0, 3, 1, 2), areas.reshape(labels.shape)


def measure_loss(maps: Tensor, full_labels: Tensor, sizes: Tensor) -> Tensor:
    labels = full_labels[:, ::2, ::2]
    inside = labels > 0
    ways, areas = ways_to_centres(labels)
    # Each cell is one answer, however small.
    weights = torch.where(inside, (100 / areas).sqrt().clamp(0.5, 2.5), 1) * (labels >= 0)
    covered = nn.functional.avg_pool2d((full_labels > 0).float(), 2)
    loss = 2 * cross_entropy(3 * maps[:, 0], covered, weights)
    sizes = sizes.float()[:, None, None]
    loss += ((maps[:, 3] - sizes).abs() * inside).mean()

    weights = weights * (sizes.abs() <= TOLERANCE)
    loss += ((maps[:, 1:3] - ways).abs().sum(1) * weights * inside).mean()
    side = labels.shape[-1]
    padded = nn.functional.pad(labels, (6, 6, 0, 6))
    partners = torch.stack([padded[:, y : y + side, 6 + x : 6 + x + side] for y, x in OFFSETS], 1)
    same = partners == labels[:, None]
    matters = (inside[:, None] & (partners > 0)) * weights[:, None] * torch.where(same, 1, 2)
    return loss + 8 * cross_entropy(3 * maps[:, 4:], same.float(), matters)


def main() -> None:
    arguments = parse_arguments(__doc__, steps=9000)
    random = np.random.default_rng(0)
    files = sorted((arguments.folder / "images").iterdir())
    examples = [read_example(file) for k, file in enumerate(files) if k % HELD_OUT != 0]
    drawn = [draw_example(random) for _ in range(60)]
    net = UNet([16, 32, 32])

    def next_loss() -> Tensor:
        pools = [drawn if random.random() < 0.1 else examples for _ in range(BATCH)]
        batch = [vary(random, pool[random.integers(len(pool))]) for pool in pools]
        pixels, labels, sizes = (torch.stack(part) for part in zip(*batch, strict=True))
        return measure_loss(net(pixels), labels, sizes)

    train(net, [], next_loss, arguments.steps)
    net.save(arguments.output, 1)


if __name__ == "__main__":
    main()
