"""Runs clang-tidy on the sources that the changes since a base commit affect.

The base is the last commit known to pass, which .ci/tidy_base records. A passing run on a clean
checkout advances it, and the next commit includes that file.

A changed source is checked by itself, as some checks see only a unit's main file. Sources that are
affected only through a header are checked as their unity units, which is four times as fast.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BASE_FILE = ROOT / ".ci" / "tidy_base"
SOURCE_DATABASE = ROOT / "build" / "tidy"
UNIT_DATABASE = ROOT / "build" / "tidy_units"
INCLUDE_DIRECTORIES = (ROOT, ROOT / "include", ROOT / "tests" / "emulated" / "include")
# Highway would else have each kernel parsed once per instruction set.
TIDY_COMMAND = ("clang-tidy-22", "--quiet", "--extra-arg=-DHWY_COMPILE_ONLY_STATIC")
GCC_ONLY_OPTIONS = r" (--param=|-fvect-cost-model=)\S+"
X86_OPTIONS = ("--extra-arg=-march=haswell", "--extra-arg=-maes")


def run_git(*arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


@cache
def list_direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include ["<](.+?)[">]', file.read_text(), re.MULTILINE)
    directories = (file.parent, *INCLUDE_DIRECTORIES)
    return [path for name in names for parent in directories if (path := parent / name).is_file()]


def find_dependencies(source: Path) -> set[Path]:
    """Returns the source, the project headers that it includes, and its .clang-tidy files."""
    dependencies, pending = {source}, [source]
    while pending:
        included = set(list_direct_includes(pending.pop())) - dependencies
        dependencies |= included
        pending += included
    return dependencies | {directory / ".clang-tidy" for directory in source.parents}


def list_changed_files(base: str) -> set[Path]:
    names = run_git("diff", "--name-only", base, "--")
    names += run_git("ls-files", "--others", "--exclude-standard")
    return {ROOT / name for name in names}


def load_units(database: Path) -> dict[Path, list[Path]]:
    """Maps each main file to the sources of its unit, and removes options that Clang lacks."""
    file = database / "compile_commands.json"
    file.write_text(re.sub(GCC_ONLY_OPTIONS, "", file.read_text()))
    units = {}
    for entry in json.loads(file.read_text()):
        main_file = Path(entry["file"])
        if main_file.is_relative_to(ROOT) and not main_file.is_relative_to(ROOT / "build"):
            included = re.findall(r"-include (\S+)", entry["command"])
            units[main_file] = [*map(Path, included), main_file]
    return units


def list_affected_jobs(changed_files: set[Path]) -> list[tuple[Path, Path]]:
    """Returns pairs of a compilation database and a main file."""
    jobs = [
        (SOURCE_DATABASE, file) for file in load_units(SOURCE_DATABASE) if file in changed_files
    ]
    for main_file, sources in load_units(UNIT_DATABASE).items():
        if any(
            find_dependencies(source) & changed_files for source in set(sources) - changed_files
        ):
            jobs.append((UNIT_DATABASE, main_file))
    return jobs


def run_job(job: tuple[Path, Path]) -> bool:
    options = [*X86_OPTIONS] if os.uname().machine == "x86_64" else []
    if job[0] == UNIT_DATABASE:
        options.append("--extra-arg=-Wno-shadow")  # It would report names of the other sources.
    result = subprocess.run([*TIDY_COMMAND, *options, "-p", *job], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="check every source")
    parser.add_argument("--base", help="another base commit; .ci/tidy_base is then left unchanged")
    arguments = parser.parse_args()

    if arguments.all:
        jobs = [(SOURCE_DATABASE, file) for file in load_units(SOURCE_DATABASE)]
    else:
        jobs = list_affected_jobs(
            list_changed_files(arguments.base or BASE_FILE.read_text().strip())
        )

    print(f"Running clang-tidy on {len(jobs)} translation units", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failure_count = list(pool.map(run_job, jobs)).count(False)
    if failure_count:
        sys.exit(f"clang-tidy failed on {failure_count} translation units")
    if jobs and not arguments.base and not run_git("status", "--porcelain"):
        BASE_FILE.write_text(run_git("rev-parse", "HEAD")[0] + "\n")


if __name__ == "__main__":
    main()
