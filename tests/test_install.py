"""The package as others get it: a wheel, a git URL, the pre-commit hook and the action."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support import HELD, ROOT, UNIFORM, code_blocks

pytestmark = pytest.mark.install
needs_git = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
ON_THE_FLOORS = (
    "tests/video/test_colour.py",
    "tests/inputs/test_kinds.py",
    "tests/inputs/times",
    "tests/evaluate/test_verify.py",
)


def call(*command, cwd, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("route", ["wheel", pytest.param("git", marks=needs_git)])
def test_installed_outside_the_checkout(tmp_path, route):
    """`TEST_PYTHON` names another interpreter to install into."""
    call(os.environ.get("TEST_PYTHON", sys.executable), "-m", "venv", "venv", cwd=tmp_path)
    pip, requirement = tmp_path / "venv/bin/pip", f"git+{ROOT.resolve().as_uri()}"
    if route == "wheel":
        call(pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    assert call(pip, "install", requirement, cwd=tmp_path).returncode == 0
    for arguments, code in (
        ([UNIFORM, "--window", "7"], 0),
        ([HELD, "--window", "7"], 1),
        (["explain", HELD], 0),
        (["atoms", HELD], 0),
    ):
        done = call(tmp_path / "venv/bin/hfps-audit", *arguments, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (code, "")
    # Tools like to drop a folder called build, and files that are not Python.
    (package,) = tmp_path.glob("venv/lib/*/site-packages/hfps_audit")
    source = ROOT / "src/hfps_audit"
    due = [*source.glob("dataset/build/*.py"), *source.glob("*/*.[hmn]*")]
    assert [path for path in due if not (package / path.relative_to(source)).exists()] == []


def test_the_oldest_versions_allowed(tmp_path):
    floors = re.findall(r'"([\w-]+)(?:\[\w+\])?>=([\d.]+)"', (ROOT / "pyproject.toml").read_text())
    (tmp_path / "floors.txt").write_text("".join(f"{name}=={at}\n" for name, at in floors))
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)

    def python(*arguments, cwd=tmp_path):
        done = call(tmp_path / "venv/bin/python", *arguments, cwd=cwd, PYTHONPATH="")
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def command(*arguments):
        done = python("-m", "hfps_audit", *arguments)
        assert "Warning" not in done.stderr
        return done.stdout

    tools = ("pytest", "pytest-timeout", "hypothesis", "jsonschema")
    python(
        "-m", "pip", "install", "--no-compile", "-c", "floors.txt", f"{ROOT}[plot,video]", *tools
    )
    python("-m", "pytest", "-qx", "-p", "no:cacheprovider", *ON_THE_FLOORS, cwd=ROOT)
    command(UNIFORM, "--window", "7", "--decode", "--report", "audit.html", "--plots", "plots")
    command(
        "synth", UNIFORM, "--out", "d", "--window", "7", "--continuous", "--flow", "--step", "99"
    )
    command("verify", "d", "--report", "page.html")
    assert "data:image/jpeg" in (tmp_path / "page.html").read_text("utf-8")
    assert "Total" in command("score", "d", "d/train/left", "--ssim", "matlab", "--align")

    python("-m", "pip", "uninstall", "-y", "av", "isal", "filelock", "Jinja2", "matplotlib")
    program = "import hfps_audit as h; print(h.open_dataset('d', crop=16)[0]['blur'].shape)"
    assert python("-c", program).stdout == "(16, 16, 3)\n"


@needs_git
def test_pre_commit_hook(tmp_path):
    call("git", "init", ".", cwd=tmp_path)
    for clip, code in ((UNIFORM, 0), (HELD, 1)):
        shutil.copy(clip, tmp_path / "IMG.MOV")
        call("git", "add", "IMG.MOV", cwd=tmp_path)
        done = call(
            sys.executable,
            "-m",
            "pre_commit",
            "try-repo",
            ROOT,
            cwd=tmp_path,
            PRE_COMMIT_HOME=tmp_path / ".cache",
        )
        assert done.returncode == code, done.stdout
        assert ("intervals held" if code else "Passed") in done.stdout


def test_action_steps(tmp_path):
    shutil.copy(HELD, tmp_path / "a b.mov")
    (tmp_path / "run").mkdir()
    variables = {
        "PYTHON": sys.executable,
        "RUNNER_TEMP": tmp_path / "run",
        "GITHUB_ACTION_PATH": ROOT,
        "GITHUB_STEP_SUMMARY": tmp_path / "run/summary",
        "PATHS": "a b.mov\n",
        "WINDOW": "7",
        "EXTRAS": "",
    }
    _, install, audit = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    assert call("bash", "-e", "-c", install["run"], cwd=tmp_path, **variables).returncode == 0
    done = call("bash", "-e", "-c", audit["run"], cwd=tmp_path, ARGS="", **variables)
    assert (done.returncode, done.stdout[:21]) == (1, "::error file=a b.mov,")
    assert "hfps-audit: FAIL" in (tmp_path / "run/summary").read_text()
    done = call(
        "bash", "-e", "-c", audit["run"], cwd=tmp_path, ARGS="--min-usable '0.2'", **variables
    )
    assert done.returncode == 0


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_workflow_example(tmp_path):
    (tmp_path / "workflow.yml").write_text(code_blocks("docs/ci.md", "yaml")[0])
    assert call("actionlint", "workflow.yml", cwd=tmp_path).returncode == 0
