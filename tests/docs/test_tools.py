"""The logic of the scripts in tools/ that needs neither a GPU nor a build."""

import sys
from importlib import import_module

import pytest

from shell import ROOT, run


@pytest.fixture
def import_tool(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return import_module


@pytest.mark.parametrize(
    ("scripts", "modules", "expected"),
    [
        (["pass", "pass"], "json", "passed"),
        (["pass", "raise SystemExit(1)"], "", "failed"),
        (["pass"], "json no_such_module", "needs no_such_module"),
    ],
)
def test_a_gpu_stage_reports_its_status(import_tool, scripts, modules, expected, tmp_path):
    checks = import_tool("run_gpu_checks")
    stage = checks.Stage("stage", [[sys.executable, "-c", script] for script in scripts], modules)
    assert checks.run_stage(stage, tmp_path / "stage.log", timeout=60) == expected


def test_a_gpu_stage_is_killed_at_its_timeout(import_tool, tmp_path):
    checks = import_tool("run_gpu_checks")
    stage = checks.Stage("stage", [["sleep", "600"]])
    assert checks.run_stage(stage, tmp_path / "stage.log", timeout=0.1) == "timed out"


def test_gpu_checks_skip_the_stages_that_have_passed(tmp_path):
    (tmp_path / "profile_gp.passed").touch()
    script = ROOT / "tools" / "run_gpu_checks.py"
    log = run(sys.executable, script, "--only", "profile_gp", "--results", tmp_path, cwd=tmp_path)
    assert log == "profile_gp: passed earlier\n"


def test_tidy_follows_indirect_includes(import_tool):
    dependencies = import_tool("run_tidy").find_dependencies(ROOT / "host/core/context.cpp")
    assert {ROOT / "kernels/backend.hpp", ROOT / ".clang-tidy"} <= dependencies
    assert ROOT / "kernels/image/color.hpp" not in dependencies


def test_a_library_without_a_reviewed_licence_is_not_bundled(import_tool, tmp_path):
    with pytest.raises(SystemExit, match="libjbig"):
        import_tool("redistribution").write_notices([tmp_path / "libjbig.so.0"], tmp_path)
