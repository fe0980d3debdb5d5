"""The `hfps-audit` command: picks a subcommand, and turns errors into messages and exit codes."""

from __future__ import annotations

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

COMMANDS = ("check", "windows", "triplets", "timestamps", "explain", "atoms", "synth")
EXIT_CODES = {"pass": 0, "unverified": 1, "fail": 1, "error": 3}
_USAGE = 2
_INTERRUPTED = 130


def main() -> NoReturn:
    # Most runs are mostly start-up. None gains from a BLAS thread pool, from collecting
    # garbage while modules load, or from taking the interpreter apart at the end.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 10, 10)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    if "multiprocessing.resource_tracker" in sys.modules:
        sys.exit(code)  # spawned workers leave semaphores that only an orderly exit removes
    os._exit(code)


def run(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED


def tell(message: str) -> None:
    """A diagnostic, on standard error."""
    from ..model.safe_text import printable

    with suppress(OSError):
        print(printable(message), file=sys.stderr)


def _dispatch(arguments: list[str]) -> int:
    import click

    from ..model.errors import Error, SettingError

    name, program = "check", "hfps-audit"
    if arguments and arguments[0] in COMMANDS:
        name, *arguments = arguments
        program += f" {name}"
    command: click.Command = import_module(f".{name}", __name__).command
    try:
        return int(command.main(arguments, program, standalone_mode=False))
    except click.Abort:
        return _INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _USAGE
    except (click.ClickException, SettingError) as error:
        text = error.format_message() if isinstance(error, click.ClickException) else error
        tell(f"{program}: {text}")
        return _USAGE
    except Error as error:
        tell(f"{program}: {error}")
    except MemoryError:
        tell(f"{program}: out of memory")
    return EXIT_CODES["error"]
