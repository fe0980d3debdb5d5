"""Options that several commands share. Nothing heavy is imported, so that `--help` is quick."""

import os
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

# Every command's help lists its options under these headings, after those that are not named here.
_HEADINGS = {
    "Windows and triplets": "window allow-even target-blur stride step start max-delta all runs "
    "min-usable blur-px",
    "Choosing pairs": "pairs min-motion reject split seed sample",
    "Images": "continuous gamma scale images flow",
    "Trust": "decode trust trust-encoded original expect-fps",
    "Times from a file": "times time-column time-unit",
    "Reading clips": "files-from exclude track capture-fps frames-dir timeout",
    "Output": "output format index-base report plots per-pair quiet dry-run prune",
    "General": "config jobs version help",
}


class GroupedHelp(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {
            max(option.opts, key=len).lstrip("-"): row
            for option in self.get_params(ctx)
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx))
        }
        groups = {
            heading: [rows.pop(name) for name in names.split() if name in rows]
            for heading, names in _HEADINGS.items()
        }
        for heading, group in {"Options": [*rows.values()], **groups}.items():
            if group:
                with formatter.section(heading):
                    formatter.write_dl([(flags.ljust(22), text) for flags, text in group], 22)


CONTEXT = {"help_option_names": ["-h", "--help"]}
COMMAND: dict[str, Any] = {"cls": GroupedHelp, "context_settings": CONTEXT, "no_args_is_help": True}


def command(name: str, *examples: str) -> Callable[[Callable[..., int]], click.Command]:
    """Each example is the words that follow the command's name."""
    lead = "\n  " if examples[1:] else " "
    lines = "".join(f"{lead}hfps-audit {name} {words}" for words in examples)
    return click.command(name, epilog=f"\b\nExample{'s' * bool(examples[1:])}:{lines}", **COMMAND)


def _combined(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    return lambda function: reduce(lambda inner, outer: outer(inner), decorators[::-1], function)


def _split_numbers(_: object, __: object, lists: tuple[str, ...]) -> tuple[int, ...]:
    try:
        return tuple(int(item) for items in lists for item in items.split(","))
    except ValueError:
        raise click.BadParameter("expected whole numbers, such as 7 or 7,11,13") from None


def _set_wait(_: object, __: object, seconds: float | None) -> None:
    if seconds is not None:
        from ..model.policy import number

        os.environ["HFPS_AUDIT_TIMEOUT"] = str(number("timeout", seconds))


def value(flag: str, metavar: str, kind: Any, text: str, **more: Any) -> Callable[[F], F]:
    """An option that takes a value."""
    return click.option(*flag.split(), metavar=metavar, type=kind, help=text, **more)


def _numbers(flag: str, metavar: str, text: str) -> Callable[[F], F]:
    text += " Repeat it, or give a comma list."
    return value(flag, metavar, str, text, multiple=True, callback=_split_numbers)


def _switch(name: str, text: str) -> Callable[[F], F]:
    """With a --no- form, so that a flag can overrule the config file both ways."""
    return click.option(f"--{name}/--no-{name}", default=None, help=text)


paths = _combined(
    click.argument("paths", nargs=-1, metavar="PATH..."),
    value("--files-from", "FILE", str, "Read paths from FILE, one a line; - is stdin."),
    value("--exclude", "GLOB", str, "Skip matching files and folders.", multiple=True),
)
window = _combined(
    _numbers("--window", "N", "Frames averaged into one blurred image."),
    _switch("allow-even", "Accept an even window, whose label is off-centre."),
)
stride = _numbers("--stride", "K", "Frames from a triplet's left to its middle.")
trust = _combined(
    value("--expect-fps", "FPS", float, "Refuse a clip that is over 1% off this rate."),
    value("--trust", "GLOB", str, "Vouch for matching clips; best with --decode.", multiple=True),
    _switch("trust-encoded", "Vouch for every clip."),
    _switch("decode", "Check the pictures, interval by interval (video extra)."),
)
_WAIT_HELP = "How long to wait for a silent server (30)."
timeout = value("--timeout", "SECONDS", float, _WAIT_HELP, expose_value=False, callback=_set_wait)
source = _combined(
    value("--times", "FILE", str, "Take the times from FILE; {dir} and {stem} are the clip's."),
    value("--time-column", "NAME|N", str, "The clock's column, from 1."),
    value("--time-unit", "UNIT", str, "One tick: s, ms, us, ns, or such as 8ns or 1/90000."),
    value("--original", "FILE|DIR", str, "Judge a copy against its camera original."),
    value("--track", "ID", int, "Use this video track, not the main one."),
    value("--capture-fps", "FPS", float, "The real rate of slow motion."),
    value("--config", "FILE", str, "Read settings from FILE, not pyproject.toml."),
    timeout,
)
selection = _combined(
    value("--step", "S", int, "Start a window every S frames."),
    value("--start", "I", int, "The first frame to use, numbered like the output."),
    value("--max-delta", "D", float, "Also require |delta| <= D."),
)
_REPORT_HELP = "Also write FILE: .json, .csv, .xml (JUnit), .md or .html. Repeatable."
report = click.option("--report", "reports", metavar="FILE", multiple=True, help=_REPORT_HELP)
threads = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Use N cores (all).")
plots = click.option("--plots", metavar="DIR", help="Write the figures to DIR (plot extra).")
reports = _combined(report, plots, threads)


def output_format(*styles: str, default: str | None = None) -> Callable[[F], F]:
    text = f"{', '.join(styles)} ({default or 'by the extension of --output, else csv'})."
    return value("--format style", "NAME", click.Choice(styles), text, default=default)


rows = _combined(
    value("--output -o", "FILE", str, "Write to FILE, not standard output."),
    value("--index-base", "0|1", click.IntRange(0, 1), "The first frame's number (0).", default=0),
)
clips = _combined(trust, paths, source)
listing = _combined(clips, output_format("csv", "jsonl"), rows)
