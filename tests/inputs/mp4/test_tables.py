"""Sample tables, edits, fragments and tracks, case by case."""

import io
import struct

import numpy as np
import pytest

import hfps_audit
from fixtures.movie import Track, atom, camera_tags, full, movie, table, words, write_sparse
from fixtures.timing import reordered, uniform_ticks
from tests.support import audit_bytes, ids, read

TEN = np.arange(12) * 10


def lying(**tables):
    return movie(Track(TEN, replace={kind.encode(): content for kind, content in tables.items()}))


@pytest.mark.parametrize(
    ("data", "finding"),
    [
        (lying(stts=table(b"stts", [(11, 10)])), "malformed"),
        (lying(stts=table(b"stts", [(13, 10)])), "malformed"),
        (lying(stts=table(b"stts", [(12, 10)], count=2)), "malformed"),
        (lying(stts=table(b"stts", [(5, 10), (1, -10), (6, 10)])), "time-runs-backwards"),
        (lying(stts=b""), "malformed"),
        (lying(ctts=table(b"ctts", [(11, 0)])), "malformed"),
        (lying(stsc=table(b"stsc", [(1, 11, 1)])), "malformed"),
        (lying(stsc=table(b"stsc", [(2, 12, 1)])), "malformed"),
        (lying(stco=table(b"stco", [5000])), "truncated"),
        (lying(stsz=full(b"stz2", words(5, 12), bytes(12))), "malformed"),
        (movie(Track(TEN, timescale=0), timescale=600), "malformed"),
        (movie(Track(TEN, edits=[(120, 0, 0)])), "unsupported"),
        (movie(Track(TEN, edits=[(120, -2)])), "malformed"),
        (movie(Track(TEN, edits=[(120, 500)])), "too-few-frames"),
        (movie(Track(TEN[:2])), "too-few-frames"),
        (movie(Track(TEN, handler=b"soun")), "no-video"),
        (
            movie(Track(TEN, in_moov=0), fragment_frames=4, tfdt_shifts={1: -10}),
            "time-runs-backwards",
        ),
        (movie(Track(TEN, in_moov=4), tfdt_shifts={0: -40}), "time-runs-backwards"),
        (movie(Track(TEN, in_moov=0)).replace(b"trex", b"free"), "malformed"),
        (movie(Track(TEN, in_moov=0)) + bytes(64), "truncated"),
        (movie(Track(TEN), compressed=True).replace(b"zlib", b"adec"), "unsupported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused(data, finding):
    result = audit_bytes(data)
    assert (result.verdict, ids(result)) == ("error", [finding])


@pytest.mark.parametrize("empty", [b"tfhd", b"tfdt", b"trun"])
def test_empty_fragment_atom_is_not_passed_over(empty):
    parts = {
        b"tfhd": full(b"tfhd", words(1, 10, 1), flags=0x18),
        b"tfdt": full(b"tfdt", words(120)),
        b"trun": full(b"trun", words(2)),
    }

    def hybrid():
        moof = atom(b"moof", atom(b"traf", *parts.values()))
        return audit_bytes(movie(Track(TEN, in_moov=12)) + moof + atom(b"mdat", bytes(2)))

    assert (hybrid().verdict, hybrid().frames) == ("pass", 14)
    parts[empty] = atom(empty)
    assert ids(hybrid()) == ["malformed"]


def test_errors_name_the_atom_and_its_offset():
    data = lying(stts=table(b"stts", [(11, 10)]))
    where = f"moov/trak/mdia/minf/stbl/stts at byte {data.index(b'stts') - 4}"
    with pytest.raises(hfps_audit.MalformedError, match=where):
        read(data)


@pytest.mark.parametrize(
    "data",
    [
        lying(stts=table(b"stts", [(11, 10), (1, 0)])),
        lying(stts=table(b"stts", [(11, 10), (1, -7)])),
        lying(stts=table(b"stts", [(5, 10), (0, 99), (7, 10)])),
        lying(ctts=table(b"ctts", [(4_000_000_000, 20)])),
        lying(stsz=full(b"stsz", words(8, 12))),
        movie(Track(TEN, edits=[(0, 0)])),
        movie(Track(TEN, edits=[(55, 0), (30, -1), (65, 55)])),
        movie(Track(TEN, edits=[(30, 0), (240, 30, 0.25), (30, 90)])),
        movie(Track(TEN)) + b"a vendor's trailer",
        movie(Track(TEN), tags=camera_tags() + atom(b"udta", size=9999)),
        movie(Track(TEN, in_moov=0, edits=[(50, 30)])),
    ],
    ids=lambda _: "",
)
def test_oddities_that_change_no_time(data):
    assert read(data).ticks.tolist() == TEN.tolist()
    assert audit_bytes(data).verdict == "pass"


def test_size_zero_runs_to_the_end():
    data = movie(Track(TEN), moov_first=True)
    at = data.index(b"mdat") - 4
    assert read(data[:at] + bytes(4) + data[at + 4 :]).frames == 12


def test_edit_keeps_its_start_and_drops_its_end():
    clip = read(movie(Track(reordered(TEN), edits=[(40, -1), (50, 20)])))
    assert (clip.ticks.tolist(), clip.stored_frames) == ([0, 10, 20, 30, 40], 12)
    assert clip.delay_seconds == 40 / 2400


def test_tfdt_gap_is_a_real_interval():
    data = movie(Track(TEN, in_moov=0), fragment_frames=6, tfdt_shifts={1: 10})
    assert np.diff(read(data).ticks).tolist() == [10] * 5 + [20] + [10] * 5
    assert {"held-intervals", "fragment-gap"} <= set(ids(audit_bytes(data)))


def test_duration_comes_from_trun_then_tfhd_then_trex():
    def fragment(tfhd_flags, tfhd_fields, trun_flags, trun_fields):
        tfhd = full(b"tfhd", words(1, *tfhd_fields), flags=tfhd_flags)
        trun = full(b"trun", words(2, *trun_fields), flags=trun_flags)
        return atom(b"moof", atom(b"traf", tfhd, trun)) + atom(b"mdat", bytes(2))

    head = movie(Track([], in_moov=0)).replace(words(1, 1, 0, 0, 0), words(1, 1, 7, 1, 0))
    body = (
        fragment(0, [], 0, []) + fragment(0xA, [1, 5], 0, []) + fragment(0x8, [5], 0x104, [0, 3, 4])
    )
    assert read(head + body).ticks.tolist() == [0, 7, 14, 19, 24, 27]


def test_index_shows_a_cut_between_fragments():
    data = movie(Track(TEN, in_moov=0), fragment_frames=6)
    first, second = data.index(b"moof") - 4, data.rindex(b"moof") - 4
    sizes = [second - first, len(data) - second]
    sidx = full(b"sidx", words(1, 2400, 0, 0, 2, sizes[0], 60, 0, sizes[1], 60, 0))
    whole = data[:first] + sidx + data[first:]
    assert audit_bytes(whole).verdict == "pass"
    cut = audit_bytes(whole[: -sizes[1]])
    assert (cut.verdict, ids(cut)) == ("fail", ["missing-fragments"])


def test_an_empty_sample_is_a_lost_frame():
    result = audit_bytes(movie(Track(TEN, samples=[b"x"] * 5 + [b""] + [b"x"] * 6)))
    assert (result.verdict, result.frames, result.timing.held_intervals) == ("fail", 11, 1)


@pytest.mark.parametrize("in_moov", [None, 0])
def test_frames_before_the_first_keyframe_leave_numbers_uncertain(in_moov):
    data = movie(Track(TEN, keyframes=[3], in_moov=in_moov))
    result = audit_bytes(data, window=3, trust_encoded=True)
    assert (result.verdict, ids(result), result.windows[0].usable) == (
        "unverified",
        ["late-keyframe"],
        0,
    )
    assert audit_bytes(movie(Track(TEN, keyframes=[3], edits=[(90, 30)]))).verdict == "pass"


@pytest.mark.parametrize(
    ("video_format", "unit", "verdict"),
    [
        (b"avc1", 5, "pass"),
        (b"avc1", 1, "unverified"),
        (b"hvc1", 19 << 1, "pass"),
        (b"hvc1", 21 << 1, "unverified"),
    ],
)
def test_leading_frames_are_safe_only_after_an_idr(video_format, unit, verdict):
    samples = [words(2) + bytes([unit, 1])] * 12
    track = Track([20, 0, 10, *TEN[3:]], format=video_format, samples=samples, keyframes=[0])
    assert audit_bytes(movie(track)).verdict == verdict


@pytest.mark.parametrize(
    "first",
    [
        Track(TEN, handler=b"soun"),
        Track([]),
        Track(TEN, enabled=False, size=(3840, 2160)),
        Track([0], size=(3840, 2160)),
        Track(TEN, size=(640, 360)),
        Track(TEN, extra=atom(b"tref", atom(b"thmb", words(2)))),
    ],
)
def test_main_track_is_not_simply_the_first(first):
    assert read(movie(first, Track(TEN, id=2))).track_id == 2


def test_chapter_pictures_are_not_the_main_track():
    main = Track(TEN, id=2, extra=atom(b"tref", atom(b"chap", words(1))))
    assert read(movie(Track(TEN), main)).track_id == 2


def test_track_override_and_rival_note():
    data = movie(Track(TEN), Track(TEN[:5], id=4))
    assert ids(audit_bytes(data)) == ["other-tracks"]
    assert read(data, track=4).frames == 5
    assert "video tracks: 1, 4" in audit_bytes(data, track=9).findings[0].message


def test_five_gibibytes_cost_under_one_mebibyte(tmp_path):
    class Counting(io.FileIO):
        total = 0

        def read(self, size=-1):
            data = super().read(size)
            self.total += len(data)
            return data

    track = Track(reordered(uniform_ticks(20_000)), sample_bytes=270_000)
    path = write_sparse(tmp_path / "large.mov", track, large=True)
    assert path.stat().st_size > 5 << 30
    with Counting(path) as file:
        assert hfps_audit.audit(file, window=7).verdict == "pass"
        assert 0 < file.total < 1 << 20


def test_times_past_32_bits():
    ticks = np.arange(6) * 2_000_000_000
    for track in (Track(ticks, 10**9, version=1), Track(ticks, 10**9, version=1, in_moov=0)):
        assert read(movie(track, fragment_frames=2)).ticks.tolist() == ticks.tolist()


def test_cmov_that_inflates_past_its_declared_size():
    data = movie(Track(TEN), compressed=True)
    at = data.index(b"cmvd") + 4
    assert ids(audit_bytes(data[:at] + struct.pack(">I", 50) + data[at + 4 :])) == ["malformed"]
