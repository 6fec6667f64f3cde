"""Running commands as a user would."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
PHOTO = ROOT / "examples" / "photos" / "coffee.png"


def run(*words, cwd, **variables):
    """Returns what the command prints, and fails with that if it does."""
    done = subprocess.run(
        [str(word) for word in words],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"{words}\n{done.stdout[-8000:]}"
    return done.stdout


def new_environment(folder):
    """Returns the path that puts an empty Python environment first."""
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    return f"{folder}/venv/bin:{os.environ['PATH']}"


def build_and_run(project, folder, *options, **variables):
    """Makes examples/group_matrix.cpp the program `app` of a CMake project."""
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text(project)
    (folder / "main.cpp").write_text((ROOT / "examples" / "group_matrix.cpp").read_text())
    run("cmake", "-B", "build", "-G", "Ninja", *options, cwd=folder, **variables)
    run("cmake", "--build", "build", "--parallel", os.cpu_count(), cwd=folder, **variables)
    assert run("build/app", cwd=folder) == "3 groups: 0 1 0 2 1 0 2\n"
