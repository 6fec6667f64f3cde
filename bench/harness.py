"""What the benchmarks share: their options, and running the command."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
PRINT_PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    return parser


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def best_of(repeats: int, work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    return min((timed(work, *arguments) for _ in range(repeats)), key=lambda pair: pair[1])


def read_lines(command: list[str | Path]) -> list[dict[str, Any]]:
    """Runs a program that prints a line of JSON for each result."""
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


@dataclass
class Result:
    labels: NDArray[np.int32]
    support: float
    steps: int
    seconds: float


class Command:
    """`syncline group`, with its labels in a scratch file."""

    def __init__(self, arguments: argparse.Namespace, labels: Path) -> None:
        self._labels = labels
        self._words: list[str | Path] = [arguments.build / "syncline", "group", "--json"]
        self._words += ["--device", arguments.device, "-o", self._labels]

    def report(self, *options: str | Path) -> dict[str, Any]:
        return read_lines([*self._words, *options])[0]

    def run(self, *options: str | Path, repeats: int = 1) -> Result:
        """The time is the median, without reading and writing files."""
        lines = [self.report(*options) for _ in range(repeats)]
        seconds = float(np.median([line["seconds"] for line in lines]))
        return Result(np.load(self._labels), lines[0]["support"], lines[0]["steps"], seconds)

    def peak_bytes(self, *options: str | Path) -> int:
        """A child of a large process would inherit its peak, so a small process stands between."""
        command = [sys.executable, "-S", "-c", PRINT_PEAK_KIB, *self._words, *options]
        return 1024 * int(subprocess.check_output(command))
