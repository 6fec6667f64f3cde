"""Starting several ranks on this machine, which talk over loopback."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

COMMAND = Path(shutil.which("syncline"))
HAS_MPI = COMMAND.with_name("libsyncline_mpi.so").exists()
needs_mpi = pytest.mark.skipif(not HAS_MPI and "CI" not in os.environ, reason="there is no MPI")


def launch(ranks, *words, cwd, **variables):
    """The time limit turns a hang into a failure."""
    options = ["--allow-run-as-root", "--oversubscribe", "--quiet", "--mca", "btl", "self,tcp"]
    options += ["--mca", "btl_tcp_if_include", "lo"]
    variables = {"SYNCLINE_CUDA_MODULE": os.environ["SYNCLINE_EMULATED_MODULE"]} | variables
    return subprocess.run(
        ["mpirun", *options, "--timeout", "240", "-n", str(ranks), *map(str, words)],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
