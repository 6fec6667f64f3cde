"""Groups the patch tokens of several photos at once, and draws the groups under the photos.

The tokens are DINOv2's (Oquab et al. 2023), as the model gives them. A colour means the same group
in every photo.
"""

import argparse
import colorsys
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from transformers import AutoModel

import syncline

PATCH = 14
HEIGHT = 32 * PATCH
# Of ImageNet, as the model was trained.
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def load(path: Path) -> NDArray[np.uint8]:
    """Upright, and resized to whole patches."""
    photo = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    patches = max(1, round(photo.width / photo.height * HEIGHT / PATCH))
    return np.asarray(photo.resize((patches * PATCH, HEIGHT), Image.Resampling.LANCZOS))


def find_tokens(photos: list[NDArray[np.uint8]], name: str) -> NDArray[np.float32]:
    """For the photos side by side: rows of patches x columns x dimensions."""
    model = AutoModel.from_pretrained(name).eval()
    grids = []
    for photo in photos:
        pixels = torch.from_numpy((photo / np.float32(255) - MEAN) / DEVIATION).permute(2, 0, 1)
        with torch.inference_mode():
            tokens = model(pixels[None]).last_hidden_state[0].numpy()
        rows, columns = HEIGHT // PATCH, photo.shape[1] // PATCH
        # The patches come after the class token.
        grids.append(tokens[-rows * columns :].reshape(rows, columns, -1))
    return np.hstack(grids)


def tint(photo: NDArray[np.uint8], labels: NDArray[np.int32]) -> NDArray[np.uint8]:
    golden_turns = (0.618034 * k % 1 for k in range(labels.max() + 1))
    palette = [
        colorsys.hsv_to_rgb(hue, 0.85, 255 - 50 * (k % 3)) for k, hue in enumerate(golden_turns)
    ]
    colours = np.array(palette)[labels].repeat(PATCH, axis=0).repeat(PATCH, axis=1)
    return np.asarray(0.7 * colours + 0.3 * photo, np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, default=Path("tokens.jpg"))
    parser.add_argument("--model", default="facebook/dinov2-small", help="a name or a folder")
    parser.add_argument("--separation", type=float, help="a cosine (default: from the data)")
    arguments = parser.parse_args()

    photos = [load(path) for path in arguments.photos]
    tokens = find_tokens(photos, arguments.model)
    rows = tokens.reshape(-1, tokens.shape[-1])
    result = syncline.group_features(rows, separation=arguments.separation)
    labels = result.labels.reshape(tokens.shape[:2])
    strip = np.hstack(photos)
    Image.fromarray(np.vstack([strip, tint(strip, labels)])).save(arguments.output)
    print(f"{result.groups} groups, drawn in {arguments.output}")


if __name__ == "__main__":
    main()
