"""Which command a list of words names."""

import re
import shutil
from pathlib import Path

import click
import pytest

from hfps_audit.cli.group import COMMANDS, group
from tests.support import HELD, UNIFORM


@pytest.mark.parametrize(("typed", "meant"), [("windwos", "windows"), ("Explain", "explain")])
def test_mistyped_command(cli, typed, meant):
    outcome = cli(typed, UNIFORM, "--window", 7)
    assert (outcome.code, outcome.out) == (2, "")
    assert f"no such command '{typed}'; did you mean '{meant}'?" in outcome.err


def test_missing_folder_is_no_command(cli):
    assert cli("footage", "--format", "json").json["clips"][0]["findings"][0]["id"] == "not-found"


@pytest.mark.parametrize("name", ["check", "windows"])
def test_folder_with_a_commands_name(cli, name):
    Path(name).mkdir()
    assert cli(name, UNIFORM, "--window", 7).code == 0
    shutil.copy(HELD, name)
    for others in ([UNIFORM], []):
        outcome = cli(name, *others, "--window", 7)
        assert (outcome.code, f"./{name}" in outcome.err) == (2, True)
    assert cli(f"./{name}", UNIFORM, "--window", 7).code == 1
    assert cli(name, "--window", 7, UNIFORM).code == 0
    assert "held.mov" in cli(name, ".", "--window", 7).out


def test_help_lists_the_audits_options_and_every_command(cli):
    text = cli("--help").out
    assert all(part in text for part in ("--expect-fps", "  windows ", "  synth ", "Exit codes"))
    first_screen = "\n".join(text.splitlines()[:24])
    assert first_screen.count("hfps-audit ") == 1 + 3
    assert all(f"  {name} " in first_screen for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_each_option_once(cli, name):
    listed = re.findall(r"^  (?:-\w, )?(--[\w-]+)", cli(name, "--help").out, re.MULTILINE)
    options = [p for p in group.get_command(None, name).params if isinstance(p, click.Option)]
    assert sorted(listed) == sorted(["--help", *(option.opts[0] for option in options)])


def test_options_are_grouped_by_job(cli):
    sections = {part.split(":")[0]: part for part in cli("synth", "-h").out.split("\n\n")}
    assert "--out " in sections["Options"]
    assert "--trust GLOB" in sections["Trust"]
    assert "--time-unit" in sections["Times from a file"]
