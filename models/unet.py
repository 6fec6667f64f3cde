"""The small U-Net of the built-in cues: its layers, its training and its file.

host/network/unet.cpp runs the same layers, in the order in which they are made here.
"""

import argparse
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

INPUTS = 4
OUTPUTS = 16
FAST_BFLOAT16 = torch.backends.cpu.get_cpu_capability() == "AVX512"


def parse_arguments(description: str | None, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="with images/ and labels/")
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=steps)
    torch.manual_seed(0)
    return parser.parse_args()


def make_layer(inputs: int, outputs: int, side: int) -> nn.Sequential:
    """An even side halves the resolution."""
    stride, padding = 2 - side % 2, (side - 1) // 2
    mode = "replicate" if padding else "zeros"
    convolution = nn.Conv2d(inputs, outputs, side, stride, padding, padding_mode=mode, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class UNet:
    """Maps INPUTS channels to OUTPUTS at half the resolution."""

    def __init__(self, widths: list[int]) -> None:
        shapes = [(INPUTS, widths[0], 4), (widths[0], widths[0], 3)]
        for fine, coarse in pairwise(widths):
            shapes += [(fine, coarse, 2), (coarse, coarse, 3)]
        shapes.append((widths[-1], widths[-1], 3))
        for coarse, fine in pairwise(reversed(widths)):
            shapes += [(coarse, fine, 1), (fine, fine, 3)]
        shapes.append((widths[0], OUTPUTS, 1))
        self.levels = len(widths)
        self.layers = nn.ModuleList(make_layer(*shape) for shape in shapes)
        self.layers.to(memory_format=torch.channels_last)

    def __call__(self, images: Tensor) -> Tensor:
        layers = iter(self.layers)
        x = images.contiguous(memory_format=torch.channels_last)
        skips = []
        with torch.autocast("cpu", torch.bfloat16, enabled=FAST_BFLOAT16):
            for _ in range(self.levels):
                x = next(layers)(x).relu_()
                x = next(layers)(x).relu_()
                skips.append(x)
            x = next(layers)(skips.pop()).relu_()
            for skip in reversed(skips):
                x = skip + nn.functional.interpolate(next(layers)(x), scale_factor=2)
                x = next(layers)(x).relu_()
            return next(layers)(x).float()

    def save(self, file: Path, input_scale: float) -> None:
        """Folds the normalisations in, and that the training's inputs were scaled."""
        arrays = {}
        for k, layer in enumerate(self.layers.eval()):
            folded = nn.utils.fuse_conv_bn_eval(*layer)
            weights = folded.weight.detach().permute(2, 3, 1, 0) * (input_scale if k == 0 else 1)
            arrays[f"weights_{k}"] = np.ascontiguousarray(weights.numpy(), np.float16)
            arrays[f"biases_{k}"] = folded.bias.detach().numpy()
        np.savez(file, allow_pickle=False, **arrays)


def orthogonalize(direction: Tensor) -> Tensor:
    """Brings the singular values near 1 by a Newton-Schulz iteration."""
    x = direction.flatten(1) / (direction.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.reshape(direction.shape)


def train(net: UNet, others: Iterable[Tensor], next_loss: Callable[[], Tensor], steps: int) -> None:
    """The filters take orthogonalised momentum steps (Jordan et al. 2024), and the rest Adam's."""
    filters = [layer[0].weight for layer in net.layers]
    momenta = [torch.zeros_like(weights) for weights in filters]
    rest = [*others, *(p for layer in net.layers for p in layer[1].parameters())]
    adam = torch.optim.Adam(rest)
    recent = []
    for step in range(steps):
        pace = min((step + 1) / 20, 1 - step / steps)
        loss = next_loss()
        loss.backward()
        adam.param_groups[0]["lr"] = 0.02 * pace
        adam.step()
        adam.zero_grad()
        for weights, momentum in zip(filters, momenta, strict=True):
            momentum.lerp_(weights.grad, 0.1)
            update = orthogonalize(weights.grad.lerp(momentum, 0.9))
            weights.data.mul_(1 - 0.001 * pace).sub_(update, alpha=0.03 * pace)
            weights.grad = None
        recent.append(loss.item())
        if len(recent) == 200:
            print(f"step {step + 1}: loss {np.mean(recent):.4f}", flush=True)
            recent.clear()


def random_window(random: np.random.Generator, image: Tensor, side: int, span: float) -> Tensor:
    """A grid for `crop`: a mirrored, turned and stretched square of about `span` pixels."""
    size = np.array(image.shape[:0:-1])
    angle = random.integers(4) * np.pi / 2 + random.normal(0, 0.15)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    axes = turn * span * np.exp(random.normal(0, 0.08, 2)) * [random.choice([-1, 1]), 1]
    centre = random.uniform(-1, 1, 2) * np.maximum(0, 1 - 0.8 * span / size)
    affine = torch.tensor(np.column_stack([axes / size[:, None], centre]), dtype=torch.float32)
    return nn.functional.affine_grid(affine[None], [1, 1, side, side], align_corners=False)


def crop(image: Tensor, window: Tensor, mode: str, outside: str = "reflection") -> Tensor:
    return nn.functional.grid_sample(image[None], window, mode, outside, align_corners=False)[0]
