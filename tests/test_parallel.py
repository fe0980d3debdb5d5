"""Worker processes that are started afresh, as on macOS and Windows."""

import subprocess
import sys

from tests.dataset.support import pan, write

SPAWN = "import multiprocessing as m, sys; m.set_start_method('spawn', force=True)\n"


def run(tmp_path, text):
    (tmp_path / "script.py").write_text(SPAWN + text)
    return subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )


def test_unguarded_script_is_told_of_the_guard(tmp_path):
    done = run(
        tmp_path, "from hfps_audit import parallel\n[*parallel.map_in_order(abs, [1], 2, True)]"
    )
    last_line = done.stderr.splitlines()[-1]
    assert ("__main__" in last_line, "memory" in last_line) == (True, False)


def test_workers_keep_opencv_to_one_thread(tmp_path):
    write(tmp_path / "a.mov", pan(0, 300))
    script = """
import cv2, os
from hfps_audit.cli import run
from hfps_audit.dataset.build import writer

cv2.setNumThreads(4)
encode = writer.encode_png
writer.encode_png = lambda *a: print(__name__, cv2.getNumThreads(), flush=True) or encode(*a)
if __name__ == "__main__":
    sys.exit(run("synth a.mov --out out --window 7 --pairs 1 --jobs 2".split()))
"""
    done = run(tmp_path, script)
    assert (done.returncode, done.stdout.count("__mp_main__ 1\n")) == (0, 4)
