"""What a call from Python costs beyond the same call from C++, and what the import costs."""

import argparse
import ctypes
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import syncline
from large_photos import PHOTO

IMPORT = (
    "import numpy, time; t = time.perf_counter(); import syncline; print(time.perf_counter() - t)"
)


def inputs() -> Iterator[tuple[str, NDArray[Any]]]:
    random = np.random.default_rng(0)
    for size in (4, 100, 200, 500, 4000):
        truth = np.arange(size) % 10
        noise = random.normal(size=(size, size))
        yield "group", (np.where(truth[:, None] == truth, 2, -2) + noise + noise.T).astype("f")
    for size in (20, 60, 1000, 200_000):
        centres = random.normal(size=(10, 64))[np.arange(size) % 10]
        yield "group_features", (centres + 0.3 * random.normal(size=(size, 64))).astype("f")
    for extent in ((32, 32), (600, 400), (4000, 3000)):
        yield "group_image", np.array(Image.open(PHOTO).convert("RGB").resize(extent))


def compare(library: ctypes.CDLL, name: str, array: NDArray[Any], seconds: float) -> None:
    """In turns, so that each pair of calls meets the same load on the machine."""
    in_cpp, in_python = library[f"time_{name}"], getattr(syncline, name)
    in_cpp.argtypes = (ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
    in_cpp.restype = ctypes.c_double
    pairs: list[tuple[float, float]] = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        native = in_cpp(array.ctypes.data, *array.shape[:2])
        start = time.perf_counter()
        in_python(array, device="cpu")
        pairs.append((native, time.perf_counter() - start - native))
    native, extra = 1e6 * np.median(pairs, axis=0)
    shape = " x ".join(map(str, array.shape))
    print(f"{name:<16}{shape:<18}{native:>12,.1f}{extra:>+12,.1f}{extra / native:>+10.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seconds", type=float, default=5, help="for each input")
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.build.resolve() / "libtimed_calls.so")
    print(f"{'Medians, in microseconds':<34}{'C++':>12}{'Python adds':>12}")
    for name, array in inputs():
        compare(library, name, array, arguments.seconds)
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(9)]
    print(f"import syncline, after NumPy: {1e3 * np.median(imports):.1f} ms")


if __name__ == "__main__":
    main()
