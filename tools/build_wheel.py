"""Builds a self-contained manylinux wheel for each given Python interpreter."""

import argparse
import os
import shutil
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

from redistribution import ROOT, fetch_vips, run, write_notices

# The driver, NVIDIA's wheels and the machine's own MPI supply these.
EXTERNAL_LIBRARIES = ("libcuda.so.*", "libcublas.so.*", "libcusolver.so.*", "libmpi*")


def build_wheel(python: str, vips: Path, directory: Path) -> Path:
    definitions = ("SYNCLINE_ALL_TARGETS=ON", f"SYNCLINE_VIPS_LIBRARY={vips}")
    options = [f"--config-settings=cmake.define.{definition}" for definition in definitions]
    pip = (sys.executable, "-m", "pip", "--python", shutil.which(python) or python)
    run(*pip, "wheel", "--no-deps", "--wheel-dir", directory, *options, ROOT)
    (wheel,) = directory.glob("*.whl")
    return wheel


def bundle_libraries(wheel: Path, vips: Path, directory: Path) -> Path:
    options = [f"--exclude={pattern}" for pattern in EXTERNAL_LIBRARIES]
    environment = os.environ | {"LD_LIBRARY_PATH": str(vips.parent)}
    command = (sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", directory)
    run(*command, *options, wheel, env=environment)
    (repaired,) = directory.glob("*.whl")
    return repaired


def add_notices(wheel: Path, directory: Path, output_directory: Path) -> None:
    run(sys.executable, "-m", "wheel", "unpack", "--dest", directory, wheel)
    (contents,) = directory.iterdir()
    (metadata,) = contents.glob("*.dist-info")
    notices = metadata / "licenses" / "third_party"
    write_notices((contents / "syncline.libs").iterdir(), notices)
    nanobind = distribution("nanobind")
    license_file = next(file for file in nanobind.files or () if file.name == "LICENSE")
    shutil.copy(license_file.locate(), notices / "nanobind.txt")
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", output_directory, contents)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", default=[sys.executable], metavar="PYTHON")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="default: dist")
    arguments = parser.parse_args()
    output_directory = arguments.output.resolve()
    output_directory.mkdir(parents=True, exist_ok=True)
    vips = fetch_vips()
    for python in arguments.pythons:
        with tempfile.TemporaryDirectory() as scratch:
            wheel = build_wheel(python, vips, Path(scratch, "built"))
            wheel = bundle_libraries(wheel, vips, Path(scratch, "repaired"))
            add_notices(wheel, Path(scratch, "unpacked"), output_directory)


if __name__ == "__main__":
    main()
