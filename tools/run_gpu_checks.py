"""Runs the tests, compute-sanitizer, the benchmarks and Nsight Compute on a GPU, in stages.

It runs in a built checkout or in an unpacked bundle. Each stage writes NAME.log, and NAME.passed
if it passes. A later run skips the stages that have passed.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
STAGE_TIMEOUT_SECONDS = 450
# These need most of the GPU's memory, so nothing may run beside them.
EXCLUSIVE_TESTS = "test_real_gpu.py"
PROFILE_SIZES = {
    "dense": 65_536,
    "sparse": 3_000_000,
    "vectors": 1_000_000,
    "reservoir": 100_000,
    "gp": 24_576,
    "ukr": 1_000_000,
    "rollouts": 65_536,
}

Command = list[str | Path]


@dataclass(frozen=True)
class Stage:
    name: str
    commands: list[Command]  #: They run concurrently.
    modules: str = ""  #: The Python modules that it needs, separated by spaces.


def shard_tests(prefix: Command, test_filter: str, shards: range, total: int) -> list[Command]:
    """Returns a command for each of `shards`, out of `total` shards of the C++ tests."""
    test: Command = [BUILD / "library_tests", f"--gtest_filter={test_filter}", "--gtest_brief=1"]
    return [
        ["env", f"GTEST_TOTAL_SHARDS={total}", f"GTEST_SHARD_INDEX={shard}", *prefix, *test]
        for shard in shards
    ]


def list_test_stages(job_count: int) -> Iterator[Stage]:
    jobs = range(job_count)
    yield Stage("tests_cpp_gpu", shard_tests([], "*/gpu", jobs, job_count))
    yield Stage("tests_cpp_host", shard_tests([], "-*/gpu", jobs, job_count))
    pytest: Command = [sys.executable, "-m", "pytest", "--quiet", "-rfEs"]
    directory = ROOT / "tests" / "python"
    files = sorted(set(directory.glob("test_*.py")) - {directory / EXCLUSIVE_TESTS})
    commands = [[*pytest, *files[job::job_count]] for job in jobs if job < len(files)]
    yield Stage("tests_python", commands, "pytest pandas PIL reservoirpy scipy sklearn")
    yield Stage("tests_large", [[*pytest, directory / EXCLUSIVE_TESTS]], "pytest PIL sklearn")
    pages = ["-k", "test_page and (gpu.md or python.md or motion.md)"]
    pytest_pages = [*pytest, ROOT / "tests" / "docs" / "test_pages.py", *pages]
    yield Stage("tests_docs", [pytest_pages], "pytest matplotlib PIL scipy sklearn")


def list_sanitizer_stages(job_count: int) -> Iterator[Stage]:
    part_count = 4
    for tool in ("memcheck", "racecheck", "initcheck"):
        prefix: Command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
        prefix += ["--report-api-errors", "no"]
        total = part_count * job_count
        for part in range(part_count):
            shards = range(part, total, part_count)
            yield Stage(f"{tool}_{part}", shard_tests(prefix, "*/gpu", shards, total))


def list_benchmark_stages(data: Path | None, results: Path) -> Iterator[Stage]:
    def make_stage(name: str, script: str, modules: str, *options: str | Path) -> Stage:
        command: Command = [sys.executable, ROOT / "bench" / f"{script}.py", *options]
        return Stage(f"bench_{name}", [[*command, "--build", BUILD, "--device", "cuda"]], modules)

    tables = [data / "tables"] if data else []
    yield make_stage("dense", "compare_matrix", "torch")
    yield make_stage("large", "large_photos", "PIL")
    yield make_stage("gp", "compare_gp", "gpytorch sklearn", *tables)
    yield make_stage("reservoirs", "compare_reservoirs", "jax reservoirpy scipy")
    yield make_stage("manifolds", "compare_manifolds", "scipy torch")
    yield make_stage("motion", "compare_motion", "jax")
    yield make_stage("objectives", "compare_objectives", "scipy")
    for size in ("tiny", "usual", "large"):
        modules = "bioimage_cpp reservoirpy skimage sklearn torch"
        yield make_stage(f"calls_{size}", "calls", modules, "--sizes", size)
    if data:
        photos = data / "bsds" / "val"
        yield make_stage("photos", "compare_images", "skimage sklearn", "color", photos)
    limits = ["--gigabytes", "60", "--dimensions", "384", "--output", str(results)]
    scaling: Command = [sys.executable, ROOT / "bench" / "scaling.py", "--build", BUILD, *limits]
    yield Stage("bench_scaling", [scaling], "matplotlib")


def list_profile_stages() -> Iterator[Stage]:
    ncu: Command = ["ncu", "--clock-control", "none", "--launch-count", "300"]
    ncu += ["--print-summary", "per-kernel", BUILD / "scaling_point"]
    for form, size in PROFILE_SIZES.items():
        yield Stage(f"profile_{form}", [[*ncu, form, str(size), "--device", "cuda"]])


def prepare_environment() -> None:
    """Makes the build's command and package, and a bundle's libraries, visible to the stages."""

    def prepend(variable: str, directory: Path) -> None:
        entries = filter(None, os.environ.get(variable, "").split(":"))
        os.environ[variable] = ":".join([str(directory), *entries])

    prepend("PATH", BUILD)
    prepend("PYTHONPATH", BUILD / "python")
    if (ROOT / "lib").exists():
        prepend("LD_LIBRARY_PATH", ROOT / "lib")
    # A bundle has a directory for each Python package. The host's own installation comes first.
    for directory in ROOT.glob("packages/*"):
        if find_spec(directory.name) is None:
            prepend("PYTHONPATH", directory)
            sys.path.append(str(directory))
    os.environ.update(
        PYTHONUNBUFFERED="1",
        SYNCLINE_EMULATED_MODULE=str(BUILD / "libsyncline_cuda_emulated.so"),
        SYNCLINE_REQUIRE_GPU="1",
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
    )


def run_stage(stage: Stage, log_file: Path, timeout: float) -> str:
    """Returns "passed", or why the stage did not."""
    missing = [name for name in stage.modules.split() if find_spec(name) is None]
    missing += {str(command[0]) for command in stage.commands if not shutil.which(command[0])}
    if missing:
        return f"needs {', '.join(missing)}"
    # Concurrent processes would else each start a thread per core.
    environment = os.environ | ({"OMP_NUM_THREADS": "2"} if len(stage.commands) > 1 else {})
    deadline = time.monotonic() + timeout
    with log_file.open("w") as log:
        processes = [
            subprocess.Popen(
                command, cwd=ROOT, env=environment, stdout=log, stderr=log, process_group=0
            )
            for command in stage.commands
        ]
    try:
        codes = [process.wait(deadline - time.monotonic()) for process in processes]
    except subprocess.TimeoutExpired:
        return "timed out"
    finally:
        for process in processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return "failed" if any(codes) else "passed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a directory with tables and bsds/val")
    parser.add_argument("--only", default="", help="a regular expression for the stages' names")
    parser.add_argument("--list", action="store_true", help="print the stages' names and exit")
    parser.add_argument("--results", type=Path, default=BUILD / "results", help="for the logs")
    parser.add_argument("--timeout", type=float, default=STAGE_TIMEOUT_SECONDS, help="per stage")
    arguments = parser.parse_args()
    results = arguments.results.resolve()
    job_count = max(1, len(os.sched_getaffinity(0)) // 2)
    stages = [
        *list_test_stages(job_count),
        *list_sanitizer_stages(job_count),
        *list_benchmark_stages(arguments.data and arguments.data.resolve(), results),
        *list_profile_stages(),
    ]
    stages = [stage for stage in stages if re.search(arguments.only, stage.name)]
    if arguments.list:
        print(*(stage.name for stage in stages), sep="\n")
        return

    prepare_environment()
    results.mkdir(parents=True, exist_ok=True)
    incomplete = []
    for stage in stages:
        marker = results / f"{stage.name}.passed"
        if marker.exists():
            print(f"{stage.name}: passed earlier")
            continue
        start = time.monotonic()
        status = run_stage(stage, results / f"{stage.name}.log", arguments.timeout)
        print(f"{stage.name}: {status} ({time.monotonic() - start:.0f} s)", flush=True)
        if status == "passed":
            marker.touch()
        else:
            incomplete.append(stage.name)
    if incomplete:
        sys.exit(f"Not passed: {', '.join(incomplete)}. The logs are in {results}.")


if __name__ == "__main__":
    main()
