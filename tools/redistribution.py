"""What the wheel and the GPU bundle share: their libvips, and the licences of bundled libraries."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Built by libvips' maintainers, with its codecs linked statically and nothing under the GPL.
VIPS_REQUIREMENT = "pyvips-binary==8.18.8"

# The shared libraries that may be bundled, with the Debian package whose notice covers each.
BUNDLED_LIBRARIES = {
    "Lerc": "liblerc-dev",
    "benchmark": "libbenchmark-dev",
    "boost_context": "libboost-context-dev",
    "bz2": "libbz2-1.0",
    "crypto": "openssl",
    "csv": "libcsv-dev",
    "deflate": "libdeflate-dev",
    "fmt": "libfmt-dev",
    "gfortran": "libgfortran5",
    "gomp": "libgcc-s1",
    "hwy": "libhwy-dev",
    "jpeg": "libjpeg-dev",
    "lzma": "liblzma-dev",
    "openblas": "libopenblas-openmp-dev",
    "quadmath": "libgcc-s1",
    "sharpyuv": "libwebp-dev",
    "vips": "libvips-dev",
    "webp": "libwebp-dev",
    "zip": "libzip-dev",
    "zstd": "libzstd-dev",
}
# Code that is compiled into Syncline's binaries. The notice of libgcc-s1 covers libstdc++.
STATIC_PACKAGES = [
    "libcli11-dev",
    "libeigen3-dev",
    "libgcc-s1",
    "liblbfgspp-dev",
    "libnanoflann-dev",
    "librandom123-dev",
    "libspectra-dev",
    "libtiff-dev",
    "nlohmann-json3-dev",
]
# Code that is compiled into the bundled libvips.
VIPS_PACKAGES = [
    "libaom3",
    "libarchive13",
    "libcairo2",
    "libcgif0",
    "libexif12",
    "libexpat1",
    "libffi8",
    "libfontconfig1",
    "libfreetype6",
    "libfribidi0",
    "libglib2.0-dev",
    "libharfbuzz0b",
    "libheif1",
    "liblcms2-2",
    "libpango-1.0-0",
    "libpixman-1-0",
    "libpng-dev",
    "librsvg2-2",
    "libxml2",
    "zlib1g",
]
LICENSE_TEXTS = ("Apache-2.0", "GPL-3", "LGPL-2.1", "LGPL-3", "MPL-2.0")


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, check=True, cwd=ROOT, env=env)


def fetch_vips() -> Path:
    """Downloads the self-contained libvips into the build directory, and returns its file."""
    directory = ROOT / "build" / VIPS_REQUIREMENT.replace("==", "-")
    if not directory.exists():
        options = ["--quiet", "--no-deps", "--target", str(directory)]
        run(sys.executable, "-m", "pip", "install", *options, VIPS_REQUIREMENT)
    (library,) = directory.glob("pyvips_binary.libs/libvips-*")
    return library


def write_notices(libraries: Iterable[Path], directory: Path) -> None:
    """Writes the notices for the bundled `libraries`. Exits if one has no reviewed licence."""
    packages = {*STATIC_PACKAGES, *VIPS_PACKAGES}
    for library in libraries:
        name = re.split(r"[-.]", library.name.removeprefix("lib"))[0]
        name = "openblas" if name.startswith("openblas") else name
        if name not in BUNDLED_LIBRARIES:
            sys.exit(f"check the licence of {library.name}, and add it to BUNDLED_LIBRARIES")
        packages.add(BUNDLED_LIBRARIES[name])

    directory.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "tools" / "third_party_notices.md", directory / "README.md")
    for package in packages:
        shutil.copy(f"/usr/share/doc/{package}/copyright", directory / f"{package}.txt")
    for name in LICENSE_TEXTS:
        shutil.copy(f"/usr/share/common-licenses/{name}", directory / f"{name}.txt")
