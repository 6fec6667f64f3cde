"""Packs the tests, the Python package and the benchmarks for a GPU host that has no build tools.

The archive has the layout of a built checkout, with shared libraries in lib/ and Python packages in
packages/. On the host, tools/run_gpu_checks.py runs it. CUDAARCHS limits the GPU architectures.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from redistribution import ROOT, fetch_vips, run, write_notices

BUILD = ROOT / "build" / "bundle"
SOURCES = [
    "bench",
    "docs",
    "examples",
    "include",
    "tests",
    "tools",
    "LICENSE",
    "README.md",
    "pyproject.toml",
]
PROGRAMS = ["library_tests", "matrix_speed", "scaling_point"]
# By module name. Larger packages, such as SciPy and JAX, would exceed the size limit.
PYTHON_PACKAGES = {
    "bioimage_cpp": "bioimage-cpp",
    "numpy": "numpy",
    "pytest": "pytest iniconfig packaging pluggy pygments",
    "reservoirpy": "reservoirpy",
}
# The host supplies glibc, zlib, the driver and the CUDA libraries.
HOST_LIBRARIES = re.compile(
    r"ld-linux|lib(c|dl|m|mvec|pthread|resolv|rt|z|gcc_s|stdc\+\+)\.|lib(cu|nv|syncline)"
)
MAX_BYTES = 50_000_000


def build_programs(python: str, vips: Path) -> None:
    """Builds the Python module with the headers of `python`, on the stable ABI."""
    nanobind = subprocess.check_output([sys.executable, "-m", "nanobind", "--cmake_dir"], text=True)
    definitions = {
        "Python_EXECUTABLE": python,
        "nanobind_ROOT": nanobind.strip(),
        "SYNCLINE_ALL_TARGETS": "ON",
        "SYNCLINE_MPI": "OFF",
        "SYNCLINE_PYTHON": "ON",
        "SYNCLINE_STATIC_LIBSTDCXX": "ON",
        "SYNCLINE_VIPS_LIBRARY": vips,
    }
    options = [f"-D{name}={value}" for name, value in definitions.items()]
    run("cmake", "--preset", "dev", "-B", BUILD, "-UCMAKE_CUDA_ARCHITECTURES", *options)
    targets = ("syncline_cli", "syncline_python", *PROGRAMS)
    run("cmake", "--build", BUILD, "--parallel", str(os.cpu_count()), "--target", *targets)


def copy_build(directory: Path) -> list[Path]:
    """Copies and strips the build's products, and returns the binaries among them."""
    package = directory / "python" / "syncline"
    shutil.copytree(BUILD / "python" / "syncline", package)
    files = [*(BUILD / name for name in ("syncline", *PROGRAMS)), *BUILD.glob("libsyncline*.so*")]
    for file in files:
        shutil.copy(file, directory, follow_symlinks=False)
    binaries = [*(directory / file.name for file in files), *package.glob("*.so")]
    run("strip", "--strip-unneeded", *binaries)
    return binaries


def copy_libraries(binaries: list[Path], vips: Path, directory: Path) -> None:
    environment = os.environ | {"LD_LIBRARY_PATH": str(vips.parent)}
    listing = subprocess.check_output(["ldd", *binaries], env=environment, text=True)
    directory.mkdir()
    for name, file in set(re.findall(r"(\S+) => (/.+) \(0x", listing)):
        if not HOST_LIBRARIES.match(name):
            shutil.copy(file, directory / name)
    run("strip", "--strip-debug", *directory.glob("libg*"))


def install_packages(directory: Path) -> None:
    options = ["--quiet", "--no-deps", "--no-compile", "--python-version=3.12"]
    options += ["--only-binary=:all:", "--constraint", str(ROOT / ".ci" / "requirements.txt")]
    for module, names in PYTHON_PACKAGES.items():
        target = directory / module
        run(sys.executable, "-m", "pip", "install", *options, "--target", target, *names.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="python3.12", help="Python 3.12, with its headers")
    parser.add_argument("--output", type=Path, default=ROOT / "dist" / "syncline-gpu.tar.xz")
    arguments = parser.parse_args()
    python = shutil.which(arguments.python)
    if python is None:
        sys.exit(f"{arguments.python} was not found; name a Python 3.12 with --python")
    vips = fetch_vips()
    build_programs(python, vips)

    output = arguments.output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "syncline-gpu")
        root.mkdir()
        run("cp", "--recursive", *SOURCES, root)
        copy_libraries(copy_build(root / "build"), vips, root / "lib")
        write_notices((root / "lib").iterdir(), root / "licenses")
        install_packages(root / "packages")
        options = ("--exclude=__pycache__", "--use-compress-program=xz -T0 -6")
        run("tar", "--create", *options, "--file", output, "--directory", scratch, root.name)
    byte_count = output.stat().st_size
    print(f"Wrote {output}: {byte_count / 1e6:.1f} MB")
    if byte_count > MAX_BYTES:
        sys.exit(f"the bundle exceeds {MAX_BYTES} bytes; set CUDAARCHS to the host's GPU")


if __name__ == "__main__":
    main()
