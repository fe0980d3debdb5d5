"""The `hfps-audit` command: runs a subcommand, and turns errors into messages and exit codes."""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from ..model.errors import Error, SettingError
from .console import EXIT_CODES, tell
from .group import COMMANDS, group

_USAGE = 2
_INTERRUPTED = 130


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a BLAS thread pool only slows the start
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    # Without these three, a long audit takes over 2.2 times as long as importing numpy.
    bytes(30 << 20)  # once glibc has freed such a block, it reuses memory and stops faulting it in
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    code = run()
    gc.freeze()  # or Python walks every object again on its way out
    sys.exit(code)


def run(arguments: list[str] | None = None) -> int:
    """Without `arguments`, click reads the process's own, and expands wildcards on Windows."""
    first = (sys.argv[1:] if arguments is None else arguments)[:1]
    program = " ".join(["hfps-audit", *(word for word in first if word in COMMANDS)])
    try:
        return int(group.main(arguments, "hfps-audit", standalone_mode=False))
    except (click.Abort, KeyboardInterrupt):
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
