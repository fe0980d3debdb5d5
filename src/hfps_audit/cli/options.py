"""Options that several commands share. Nothing heavy is imported, so that `--help` is quick."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

COMMAND: dict[str, Any] = {
    "context_settings": {"help_option_names": ["-h", "--help"]},
    "no_args_is_help": True,
}


def _combined(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _split_numbers(
    _: click.Context, __: click.Parameter, lists: tuple[str, ...]
) -> tuple[int, ...]:
    try:
        return tuple(int(item) for items in lists for item in items.split(","))
    except ValueError:
        raise click.BadParameter("expected whole numbers, such as 7 or 7,11,13") from None


def _export_timeout(_: click.Context, __: click.Parameter, seconds: float | None) -> None:
    if seconds is not None:
        from ..model.policy import number

        os.environ["HFPS_AUDIT_TIMEOUT"] = str(number("timeout", seconds))


def _numbers(flag: str, metavar: str, text: str) -> Callable[[F], F]:
    text += " Repeat it, or give a comma list."
    return click.option(flag, metavar=metavar, multiple=True, callback=_split_numbers, help=text)


def _switch(name: str, text: str) -> Callable[[F], F]:
    """With a --no- form, so that a flag can overrule the config file both ways."""
    return click.option(f"--{name}/--no-{name}", default=None, help=text)


paths = _combined(
    click.argument("paths", nargs=-1, metavar="PATH..."),
    click.option(
        "--files-from", metavar="FILE", help="Read paths from FILE, one a line; - is stdin."
    ),
    click.option(
        "--exclude", metavar="GLOB", multiple=True, help="Skip matching files and folders."
    ),
)
window = _combined(
    _numbers("--window", "N", "Frames averaged into one blurred image."),
    _switch("allow-even", "Accept an even window, whose label is off-centre."),
)
stride = _numbers("--stride", "K", "Frames from a triplet's left to its middle.")
trust = _combined(
    click.option(
        "--expect-fps",
        type=float,
        metavar="FPS",
        help="Refuse a clip that is over 1% off this rate.",
    ),
    _switch("trust-encoded", "Vouch for clips that show no evidence of a camera."),
    _switch("decode", "Check the pictures, interval by interval (video extra)."),
)


def timeout(function: F) -> F:
    return click.option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        expose_value=False,
        callback=_export_timeout,
        help="How long to wait for a silent server (30).",
    )(function)


source = _combined(
    click.option(
        "--times", metavar="FILE", help="Take the times from FILE; {dir} and {stem} are the clip's."
    ),
    click.option("--time-column", metavar="NAME|N", help="The clock's column, from 1."),
    click.option("--time-unit", metavar="s|ms|us|ns", help="The clock's unit."),
    click.option(
        "--original", metavar="FILE|DIR", help="Judge a copy against its camera original."
    ),
    click.option("--track", type=int, metavar="ID", help="Use this video track, not the main one."),
    click.option("--capture-fps", type=float, metavar="FPS", help="The real rate of slow motion."),
    click.option("--config", metavar="FILE", help="Read settings from FILE, not pyproject.toml."),
    timeout,
)
selection = _combined(
    click.option("--step", type=int, metavar="S", help="Start a window every S frames."),
    click.option(
        "--start", type=int, metavar="I", help="The first frame to use, numbered like the output."
    ),
    click.option("--max-delta", type=float, metavar="D", help="Also require |delta| <= D."),
)
rows = _combined(
    click.option("--output", "-o", metavar="FILE", help="Write to FILE, not standard output."),
    click.option(
        "--index-base",
        type=click.IntRange(0, 1),
        default=0,
        metavar="0|1",
        help="The number of the first frame (0).",
    ),
)
report = _combined(
    click.option(
        "--report",
        "reports",
        metavar="FILE",
        multiple=True,
        help="Also write FILE: .json, .csv, .xml (JUnit), .md or .html. Repeatable.",
    ),
)
threads = _combined(
    click.option("--jobs", type=click.IntRange(1), metavar="N", help="Use N cores (all).")
)
reports = _combined(
    report,
    click.option("--plots", metavar="DIR", help="Write the figures to DIR (plot extra)."),
    click.option(
        "--jobs",
        type=click.IntRange(1),
        metavar="N",
        help="Use at most N processes (all cores, where that pays).",
    ),
)


def output_format(*styles: str, default: str | None = None) -> Callable[[F], F]:
    text = f"Default: {default or 'by the extension of --output, else csv'}."
    return click.option("--format", "style", type=click.Choice(styles), default=default, help=text)
