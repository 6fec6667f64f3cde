"""Groups a photo into regions, and draws them on it."""

import sys
from pathlib import Path

from PIL import Image, ImageOps

import syncline

file = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent / "photos" / "coffee.png"
photo = ImageOps.exif_transpose(Image.open(file))
result = syncline.group_image(photo)
Image.fromarray(syncline.draw_overlay(photo, result)).save("overlay.png")
print(f"{result.groups} regions, drawn in overlay.png")
