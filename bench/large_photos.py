"""The time and memory of the whole command on large photos, beside the time to decode them."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from harness import Command, make_parser, timed

PHOTO = Path(__file__).parent.parent / "examples" / "photos" / "coffee.png"
SIZES = ((1920, 1080), (6000, 4000))


def enlarge(size: tuple[int, int], file: Path) -> None:
    """With a sensor's noise, or it would decode faster than a real photo."""
    pixels = np.asarray(Image.open(PHOTO).convert("RGB").resize(size, Image.Resampling.BICUBIC))
    noise = 2 * np.random.default_rng(0).standard_normal(pixels.shape, np.float32)
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(file, quality=90)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--cue", nargs="+", default=["color", "texture", "contour"])
    arguments = parser.parse_args()
    print(f"{'':<22}{'decoding':>10}{'grouping':>10}{'command':>10}{'ratio':>7}{'memory':>10}")
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / "photo.jpg"
        command = Command(arguments, Path(name) / "labels.png")
        for size in SIZES:
            enlarge(size, file)
            decoding = np.median([timed(Image.open(file).load)[1] for _ in range(5)])
            for cue in arguments.cue:
                options = (file, "--cue", cue)
                runs = [timed(command.report, *options) for _ in range(5)]
                grouping, whole = np.median([(line["seconds"], time) for line, time in runs], 0)
                print(
                    f"{f'{size[0]} x {size[1]}, {cue}':<22}{decoding:>8.3f} s{grouping:>8.3f} s"
                    f"{whole:>8.3f} s{whole / decoding:>7.1f}"
                    f"{command.peak_bytes(*options) / 1e6:>7.0f} MB"
                )


if __name__ == "__main__":
    main()
