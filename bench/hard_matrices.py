"""The gap to the best known support, and the time, at each effort."""

import csv
import tempfile
from pathlib import Path

import numpy as np

from harness import Command, make_parser

EFFORTS = ("fast", "normal", "best")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path, help="with best_known.csv: file, best_known_support")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    with (arguments.folder / "best_known.csv").open() as table:
        known = {row["file"]: float(row["best_known_support"]) for row in csv.DictReader(table)}

    print(f"{'Mean gap, longest time':<24}" + "".join(f"{effort:>18}" for effort in EFFORTS))
    with tempfile.TemporaryDirectory() as name:
        command = Command(arguments, Path(name) / "labels.npy")
        for file, best in known.items():
            print(f"{file:<24}", end="")
            for effort in EFFORTS:
                options = ("--matrix", arguments.folder / file, "--effort", effort)
                runs = [command.run(*options, "--seed", str(s)) for s in range(arguments.seeds)]
                gap = 1 - np.mean([run.support for run in runs]) / best
                print(f"{gap:>9.2%}{max(run.seconds for run in runs):>7.3f} s", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
