"""Puts tracks, samples, fragments, edits and tags together into a `Clip`."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...model.clip import Clip, Media, Note, OtherTrack
from ...model.errors import MalformedError
from ...model.limits import MAX_SPAN_TICKS, check_limit
from ..byte_reader import Reader
from .atoms import Atom, required
from .edits import Edits, apply_edits, everything, for_fragments, read_edits
from .fragments import append_fragments, track_defaults
from .layout import read_layout
from .samples import Samples, read_samples
from .signatures import FIRST_SAMPLE_BYTES, identify, opens_with_idr
from .tags import read_tags
from .tracks import (
    Track,
    choose_video,
    read_clock,
    read_created_unix,
    read_shown_ticks,
    read_timescale,
    read_tracks,
)

_UNKNOWN_DURATIONS = (0, 2**32 - 1, 2**64 - 1)


def read_movie(reader: Reader, path: str | None, track_id: int | None, evidence: bool) -> Clip:
    layout = read_layout(reader)
    header = layout.header_reader
    tracks = read_tracks(header, layout.moov_children)
    fragment_frames: Counter[int] = Counter()
    for run in layout.fragments:
        fragment_frames[run.track_id] += run.samples
    video = choose_video(header, tracks, fragment_frames, track_id)
    track = video.track
    timescale = read_timescale(header, required(track.media, track.parts[b"mdia"], b"mdhd"))
    mvhd = required({atom.kind: atom for atom in layout.moov_children}, layout.moov, b"mvhd")
    created_unix = read_created_unix(header, mvhd)
    others = () if layout.fragments else _other_tracks(header, tracks, track, mvhd)
    tags = read_tags(header, layout.moov_children)
    edits = _track_edits(header, track, mvhd, timescale)

    samples = in_moov = read_samples(header, video.stbl, video.tables, layout.media_end)
    if runs := [run for run in layout.fragments if run.track_id == track.id]:
        defaults = track_defaults(header, layout.moov_children, track.id)
        samples = append_fragments(in_moov, runs, defaults, layout.media_end)
        edits = for_fragments(edits, in_moov.ticks, samples.ticks)
    tags += read_tags(reader, layout.outer_meta)
    first_bytes = int(samples.sizes[:1].sum())
    first_sample = reader.read(samples.first_offset, min(first_bytes, FIRST_SAMPLE_BYTES))

    stored_frames = len(samples.ticks)
    origin_ticks = samples.ticks[:1].copy()
    first_keyframe = int(samples.is_keyframe.argmax()) if stored_frames else 0
    keyframe_ticks = samples.ticks[first_keyframe:][:1].copy()
    samples = _in_presentation_order(samples, evidence)
    shown = apply_edits(samples.ticks, edits)

    notes = layout.notes + samples.notes + edits.notes
    if video.rival_ids:
        rivals = ", ".join(map(str, video.rival_ids))
        notes += (
            ("other-tracks", f"track {track.id} was audited; --track picks another: {rivals}"),
        )
    starts_before_keyframe = len(shown.ticks) > 0 and _needs_missing_frames(
        int(samples.ticks[shown.positions].min() - origin_ticks[0]),
        int(keyframe_ticks[0] - origin_ticks[0]),
        first_keyframe,
        opens_with_idr(video.format, first_sample, first_bytes),
    )
    media = Media(
        demuxer="mov",
        track_id=track.id,
        stored_frames=stored_frames,
        timescale=timescale,
        ticks=samples.ticks,
        first_packet_ticks=int(origin_ticks.sum()),
        shown=shown.positions,
        delay_seconds=edits.delay_seconds,
        ffmpeg_misreads_edits=edits.ffmpeg_misreads,
        starts_before_keyframe=starts_before_keyframe,
        frame_bytes=samples.sizes[shown.positions].astype(np.int64) if evidence else None,
        keyframes=np.flatnonzero(samples.is_keyframe) if evidence else None,
    )
    origin = replace(
        identify(video, tags, first_sample, layout.file_type, created_unix),
        video_seconds=None if layout.fragments else in_moov.end_ticks / timescale,
        other_tracks=others,
    )
    return Clip(shown.ticks, timescale, shown.cuts, origin, media, path, notes)


def _needs_missing_frames(
    earliest_ticks: int, keyframe_ticks: int, first_keyframe: int, is_idr: bool | None
) -> bool:
    """Whether a shown frame may refer to one that was cut away. Times are from the first sample."""
    is_late = first_keyframe > 0
    shows_early_frames = earliest_ticks < keyframe_ticks or (is_late and earliest_ticks <= 0)
    return shows_early_frames and (is_late if is_idr is None else not is_idr)


def _track_edits(reader: Reader, track: Track, mvhd: Atom, timescale: int) -> Edits:
    if b"edts" not in track.parts:
        return everything()
    return read_edits(reader, track.parts[b"edts"], read_timescale(reader, mvhd), timescale)


def _in_presentation_order(samples: Samples, evidence: bool) -> Samples:
    """Sort by time, in place, leaving out empty samples: a decoder shows nothing for those."""
    ticks, sizes, is_keyframe = samples.ticks, samples.sizes, samples.is_keyframe
    notes: tuple[Note, ...] = samples.notes
    if empty := len(sizes) - np.count_nonzero(sizes):
        ticks, is_keyframe, sizes = ticks[sizes > 0], is_keyframe[sizes > 0], sizes[sizes > 0]
        notes += (("empty-samples", f"{empty:,} stored frames hold no data and are not shown"),)
    if evidence:  # without it, only the times are kept
        order = ticks.argsort(kind="stable")
        sizes, is_keyframe = sizes[order], is_keyframe[order]
    ticks.sort(kind="stable")  # it merges runs, so it is the quickest on times nearly in order
    if len(ticks):
        check_limit(int(ticks[-1]) - int(ticks[0]), MAX_SPAN_TICKS, "ticks of duration")
    return samples._replace(ticks=ticks, sizes=sizes, notes=notes, is_keyframe=is_keyframe)


def _other_tracks(
    reader: Reader, tracks: list[Track], video: Track, mvhd: Atom
) -> tuple[OtherTrack, ...]:
    others = []
    for track in tracks:
        if track is not video and b"mdhd" in track.media:
            with suppress(MalformedError, ZeroDivisionError):  # the video does not depend on it
                timescale, ticks = read_clock(reader, track.media[b"mdhd"])
                shown = read_shown_ticks(reader, track) / read_clock(reader, mvhd)[0]
                if ticks not in _UNKNOWN_DURATIONS:
                    others.append(
                        OtherTrack(track.handler.decode("latin-1"), ticks / timescale, shown)
                    )
    return tuple(others)
