import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import syncline
from launching import COMMAND, launch, needs_mpi
from problems import halves, noisy_signs, vectors

pytestmark = needs_mpi
ON_RANKS = Path(__file__).with_name("on_ranks.py")
F = noisy_signs(1009)


def group(ranks, folder, *words, output="labels.npy"):
    return launch(ranks, COMMAND, "group", *words, "-o", output, "--device", "cpu", cwd=folder)


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_the_library(ranks, tmp_path):
    # mpi4py's runner ends the others when one rank fails.
    tests = ["-m", "mpi4py", "-m", "pytest", "--quiet", "--exitfirst", "--color=no", ON_RANKS]
    done = launch(ranks, sys.executable, *tests, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]


@pytest.mark.parametrize(
    ("ranks", "stored"), [(1, F), (2, np.asfortranarray(F, ">i4")), (3, F), (4, F.astype("f2"))]
)
def test_the_command_gives_the_same_labels_and_one_report(ranks, stored, tmp_path):
    np.save(tmp_path / "f.npy", stored)
    done = group(ranks, tmp_path, "--matrix", "f.npy", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    expected = syncline.group(F, device="cpu")
    assert_array_equal(np.load(tmp_path / "labels.npy"), expected.labels)
    assert json.loads(done.stdout).items() >= {"ranks": ranks, "support": expected.support}.items()


@pytest.mark.parametrize("name", ["x.npy", "turned.npy", "x.csv"])
def test_the_command_splits_vectors(name, tmp_path):
    x = vectors(np.arange(1301) % 7)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "turned.npy", np.asfortranarray(x))
    np.savetxt(tmp_path / "x.csv", x, delimiter=",")
    assert "with 3 ranks" in group(3, tmp_path, "--features", name).stdout
    assert_array_equal(np.load(tmp_path / "labels.npy"), syncline.group_features(x).labels)


def test_images_are_dealt_out_and_reported_in_order(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(5):
        Image.fromarray(halves(width=60 + number)[0]).save(tmp_path / f"in/{number}.png")
    (tmp_path / "in/1.png").write_text("no image")
    done = group(3, tmp_path, "in", "--json", output="out")
    assert (done.returncode, done.stderr.count("syncline: in/1.png")) == (1, 1)
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert [report["input"] for report in reports] == [f"in/{n}.png" for n in (0, 2, 3, 4)]
    widths = [Image.open(tmp_path / report["output"]).width for report in reports]
    assert widths == [60, 62, 63, 64]
    assert group(3, tmp_path, "in/0.png", output="one.png").stdout.count("\n") == 1


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["--features", "x.npy"], 1, "x.npy: on rank 2: the features hold NaN at row 32, column 0"),
        (["--matrix", "wide.npy"], 1, "not square: it is 3 x 9"),
        (["--matrix", "missing.npy"], 1, "missing.npy: cannot read it"),
        (["--matrix", "x.npy", "--checkpoint", "x.npy"], 1, "would overwrite the input"),
        (["--matrix", "x.npy", "--effort", "most"], 2, "most not in"),
    ],
)
def test_an_error_ends_all_with_one_message_and_no_output(words, code, message, tmp_path):
    x = vectors()
    x[-1] = np.nan
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "wide.npy", np.ones((3, 9)))
    done = group(3, tmp_path, *words)
    assert (done.returncode, done.stdout, done.stderr.count(message)) == (code, "", 1)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["wide.npy", "x.npy"]


@pytest.mark.parametrize(("method", "ranks"), [("kuramoto", 2), ("clm", 4), ("kuramoto", 1)])
def test_a_killed_rank_leaves_a_checkpoint_that_resumes_alike(method, ranks, tmp_path):
    np.save(tmp_path / "f.npy", F)
    assert launch(3, sys.executable, ON_RANKS, method, cwd=tmp_path).returncode != 0
    with np.load(tmp_path / "state.npz") as state:
        assert state["steps"] in (3, 4)
        assert state["stage"] != "formed"
    words = ["--matrix", "f.npy", "--method", method, "--checkpoint", "state.npz", "--json"]
    report = json.loads(group(ranks, tmp_path, *words).stdout)
    expected = syncline.group(F, method=method, device="cpu")
    assert_array_equal(np.load(tmp_path / "labels.npy"), expected.labels)
    assert (report["steps"], report["support"]) == (expected.steps, expected.support)


def test_ranks_with_other_command_lines_work_alone(tmp_path):
    for rank in range(2):
        np.save(tmp_path / f"{rank}.npy", noisy_signs(20 + rank))
    script = f"r=$OMPI_COMM_WORLD_RANK; {COMMAND} group --matrix $r.npy -o labels$r.npy"
    for variables in ({}, {"SYNCLINE_MPI": "0"}):
        done = launch(2, "sh", "-c", script, cwd=tmp_path, **variables)
        assert (done.returncode, done.stdout.count("written to")) == (0, 2)
        assert len(np.load(tmp_path / "labels1.npy")) == 21


def test_a_single_process_does_not_load_mpi():
    traced = os.environ | {"LD_DEBUG": "files"}
    log = subprocess.run([COMMAND, "info"], env=traced, capture_output=True, text=True).stderr
    assert "libsyncline.so" in log
    assert "libmpi" not in log
