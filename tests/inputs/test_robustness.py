"""Cut, lying and changing files."""

import io
import json
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import hfps_audit
from fixtures.movie import Track, atom, full, movie, table, words, write_sparse
from hfps_audit.inputs.byte_reader import Reader
from hfps_audit.inputs.mp4.tree import list_atoms
from tests.support import HELD, PADDED, ROOT, UNIFORM, audit_bytes, ids

TEN = np.arange(12) * 10
BILLIONS = 4_000_000_000


@pytest.mark.parametrize(
    "data",
    [
        UNIFORM.read_bytes(),
        PADDED.read_bytes(),
        movie(Track(TEN), moov_first=True),
        movie(Track(TEN, in_moov=0)),
        movie(Track(TEN), Track(TEN, id=2, handler=b"soun"), moov_first=True),
    ],
    ids=["uniform", "padded", "moov-first", "one-fragment", "audio-last"],
)
def test_cut_at_any_byte_never_passes(data):
    assert audit_bytes(data, trust_encoded=True).verdict == "pass"
    assert {audit_bytes(data[:end], trust_encoded=True).verdict for end in range(len(data))} == {
        "error"
    }


def test_cut_inside_any_fragment_never_passes():
    data = movie(Track(TEN, in_moov=0), fragment_frames=4)
    passing = [end for end in range(len(data)) if audit_bytes(data[:end]).verdict != "error"]
    # A file that ends between fragments is a whole, shorter movie, unless a sidx says otherwise.
    assert [data[end + 4 : end + 8] for end in passing] == [b"moof"] * 2


def fragment(count):
    trun = full(b"trun", words(count))
    return atom(b"moof", atom(b"traf", full(b"tfhd", words(1)), trun)) + atom(b"mdat", bytes(9))


def claiming(count):
    tables = {
        b"stts": table(b"stts", [(count, 10)]),
        b"stsz": full(b"stsz", words(1, count)),
        b"stsc": table(b"stsc", [(1, count, 1)]),
    }
    return movie(Track(TEN, replace=tables))


def huge_cmov():
    data = movie(Track(TEN), compressed=True)
    at = data.index(b"cmvd") + 4
    return data[:at] + words(2**31) + data[at + 4 :]


@pytest.mark.parametrize(
    ("data", "finding", "words"),
    [
        (claiming(BILLIONS), "too-large", "50,000,000"),
        (claiming(49_000_000), "truncated", "missing"),
        (
            movie(Track(TEN, replace={b"stts": table(b"stts", [(BILLIONS, 1)])})),
            "too-large",
            "50,000,000",
        ),
        (movie(Track([], in_moov=0)) + fragment(BILLIONS), "too-large", "50,000,000"),
        (movie(Track([], in_moov=0)) + fragment(49_000_000), "truncated", "missing"),
        (movie(Track(np.arange(10_000), edits=[(10_000, 0)] * 6000)), "too-large", "after edits"),
        (huge_cmov(), "too-large", "1,073,741,824"),
        (movie(Track(TEN, version=1, edits=[(2**64 - 1, 0)] * 2)), "too-large", "ticks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits_hold_before_anything_is_allocated(data, finding, words):
    audit_bytes(movie(Track(TEN, in_moov=0)))  # imports are not what is measured
    tracemalloc.start()
    result = audit_bytes(data)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (ids(result), words in result.findings[0].message) == ([finding], True)
    assert peak_bytes < 5 << 20


def test_a_gibibyte_of_tables_is_refused_unread(tmp_path):
    path = write_sparse(tmp_path / "a.mov", Track([], in_moov=0))
    with open(path, "ab") as file:
        file.write(atom(b"moof", size=2 << 30))
        file.truncate(file.tell() + (2 << 30) - 8)
    assert ids(hfps_audit.audit(path)) == ["too-large"]


@pytest.mark.parametrize("after_reads", [1, 2, 3])
def test_file_that_shrinks_while_it_is_read(after_reads):
    class Shrinking(io.BytesIO):
        reads = 0

        def read(self, size):
            data = super().read(size)
            self.reads += 1
            if self.reads == after_reads:
                self.truncate(5000)
            return data

    assert ids(hfps_audit.audit(Shrinking(HELD.read_bytes()))) == ["changed-while-read"]


def test_atom_that_ends_inside_a_bit_field():
    data = atom(b"moov", full(b"mdhd", bytes(16)), full(b"sidx", words(1, 1, 0, 0, 9)))
    summaries = [node.summary for node in list_atoms(Reader(io.BytesIO(data)))]
    assert summaries == ["", "", ""]


def test_seeded_mutations():
    done = subprocess.run(
        [sys.executable, "-m", "tests.fuzz", "mutate", "2000"],
        cwd=ROOT,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert min(json.loads(done.stdout)["verdicts"][verdict] for verdict in ("error", "fail")) > 200
