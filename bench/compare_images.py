"""Scores and times a cue beside its peer, on a folder of labelled images.

Both sides read the files, use all cores and write label images.
"""

import os
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

import image_peers
import image_scores
from harness import make_parser, timed

CUES = {
    "color": (image_scores.score_regions, image_peers.felzenszwalb),
    "cells": (image_scores.score_cells, image_peers.watershed),
    "texture": (image_scores.score_mosaic, image_peers.gabor_kmeans),
}
REPEATS = 3


def read_labels(path: Path) -> image_scores.Labels:
    return np.asarray(Image.open(path), np.int64)


def score_image(cue: str, results: Path, image: Path) -> dict[str, float]:
    """The mean over the people who labelled it."""
    folder = image.parent.parent / "labels"
    truths = [*folder.glob(f"{image.stem}.png")] or [*folder.glob(f"{image.stem}_*.png")]
    found = read_labels(results / f"{image.stem}.png")
    scores = [CUES[cue][0](image_scores.count_shared(found, read_labels(t))) for t in truths]
    return {name: float(np.mean([score[name] for score in scores])) for name in scores[0]}


def run_peer(cue: str, results: Path, image: Path) -> None:
    labels = CUES[cue][1](np.asarray(Image.open(image)))
    Image.fromarray(labels.astype(np.uint16)).save(results / f"{image.stem}.png", compress_level=1)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("cue", choices=CUES)
    parser.add_argument("folder", type=Path, help="with images/, and labels/NAME.png or NAME_k.png")
    parser.add_argument("--every", type=int, default=1, help="take only every so many images")
    arguments = parser.parse_args()
    images = sorted((arguments.folder / "images").iterdir())[:: arguments.every]

    def print_row(name: str, results: Path, times: list[float]) -> None:
        scores = [score_image(arguments.cue, results, image) for image in images]
        means = (f"{key} {np.mean([score[key] for score in scores]):.3f}" for key in scores[0])
        each = 1e3 * np.median(times) / len(images)
        print(f"{name:<26}{each:>7.1f} ms per image   {'   '.join(means)}", flush=True)

    with tempfile.TemporaryDirectory() as name:
        results = Path(name)
        command = [arguments.build / "syncline", "group", *images, "-o", results]
        command += ["--cue", arguments.cue, "--device", arguments.device]
        for options in ([], ["--method", "clm"]):
            times = [timed(subprocess.check_output, command + options)[1] for _ in range(REPEATS)]
            print_row(" ".join(["Syncline", *options]), results, times)
        cores = len(os.sched_getaffinity(0))
        with ProcessPoolExecutor(cores, initializer=threadpool_limits, initargs=(1,)) as pool:
            work = partial(run_peer, arguments.cue, results)
            times = [timed(lambda: list(pool.map(work, images)))[1] for _ in range(REPEATS)]
        print_row(CUES[arguments.cue][1].__name__, results, times)


if __name__ == "__main__":
    main()
