"""Times whole processes side by side."""

import compileall
import statistics
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

FLOOR = [sys.executable, "-c", "import numpy"]
AUDIT = [str(Path(sys.executable).with_name("hfps-audit"))]

# A child's peak memory includes what its parent held at the fork, so a small process starts it.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    ms: float  # the median
    megabytes: float  # the peak of the largest process


def race(commands, rounds, before_each=lambda: None):
    """Runs each command once a round, so that a busy moment falls on all of them."""
    compileall.compile_dir(Path(find_spec("hfps_audit").origin).parent, quiet=1)
    samples = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            before_each()
            launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
            seconds, kibibytes, code = subprocess.check_output(launch).split()
            if int(code) not in (0, 1):
                raise SystemExit(f"{name} exited with {int(code)}")
            samples[name].append(Cost(1000 * float(seconds), int(kibibytes) * 1024 / 1e6))
    return {
        name: Cost(statistics.median(c.ms for c in costs), max(c.megabytes for c in costs))
        for name, costs in samples.items()
    }


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
