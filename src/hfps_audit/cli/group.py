"""The commands. Words that name none of them are an audit."""

import os
from importlib import import_module

import click

from . import check, options

# Each is a module here, imported only when it is needed.
COMMANDS = (
    *("check", "explain", "windows", "triplets", "timestamps", "atoms"),
    *("synth", "verify", "export", "score"),
)


class _AuditByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] in COMMANDS:
            _refuse_ambiguity(args)
        elif args and args[0] not in ctx.help_option_names:
            if args[0].isalpha() and not os.path.lexists(args[0]):
                from difflib import get_close_matches

                if near := get_close_matches(args[0].lower(), COMMANDS, 1, 0.65):
                    ctx.fail(f"no such command {args[0]!r}; did you mean {near[0]!r}?")
            args = ["check", *args]
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        check.command.format_options(ctx, formatter)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return import_module(f".{name}", __package__).command if name in COMMANDS else None


def _refuse_ambiguity(words: list[str]) -> None:
    """A shell's `*` can put first a folder with a command's name, whose clips would be lost."""
    name = words[0]
    if not os.path.exists(name) or {"-h", "--help"} & set(words):
        return
    try:
        audit = check.command.make_context("", list(words)).params
    except click.UsageError:
        return  # these words are no audit
    others = audit["paths"][1:]
    if (others or audit["files_from"]) and words[1].startswith("-"):
        return  # no wildcard puts an option between two names
    from ..inputs.discovery import discover

    if len(discover([name, *others])) > len(discover(others)):
        raise click.UsageError(
            f"{name!r} is both a command and a path that holds clips. To audit it, write ./{name}; "
            "to run the command, put an option between it and the paths"
        )


group = _AuditByDefault(
    help=check.command.help,
    epilog=check.command.epilog,
    options_metavar="",
    subcommand_metavar="[COMMAND] PATH... [OPTIONS]",
    context_settings=options.CONTEXT,
)
