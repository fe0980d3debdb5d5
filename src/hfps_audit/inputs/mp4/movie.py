"""Puts tracks, samples, fragments, edits and tags together into a `Clip`."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...model.clip import Clip, Media, Note, OtherTrack
from ...model.errors import MalformedError
from ...model.limits import MAX_SPAN_TICKS, check_limit
from ..byte_reader import Reader
from .atoms import required, versioned
from .edits import apply_edits, for_fragments, read_edits
from .fragments import append_fragments, track_defaults
from .layout import read_layout
from .samples import Samples, read_samples
from .signatures import FIRST_SAMPLE_BYTES, identify_track, opens_with_idr
from .tags import read_tags
from .tracks import CLOCK, Track, choose_video, read_timescale, read_tracks

_UNKNOWN_DURATIONS = (0, 2**32 - 1, 2**64 - 1)


def read_movie(reader: Reader, path: str | None, track_id: int | None, evidence: bool) -> Clip:
    layout = read_layout(reader)
    header = layout.header_reader
    tracks = read_tracks(header, layout.moov_children)
    fragment_frames: Counter[int] = Counter()
    for run in layout.fragments:
        fragment_frames[run.track_id] += run.samples
    video, notes = choose_video(header, tracks, fragment_frames, track_id)
    track = video.track
    timescale = read_timescale(header, required(track.media, track.parts[b"mdia"], b"mdhd"))
    mvhd = required({atom.kind: atom for atom in layout.moov_children}, layout.moov, b"mvhd")
    created, movie_timescale, _ = versioned(header, mvhd, CLOCK)
    others = () if layout.fragments else _other_tracks(header, tracks, track, movie_timescale)
    edits = read_edits(header, track, mvhd, timescale)

    samples = in_moov = read_samples(header, video.stbl, video.tables, layout.media_end)
    if runs := [run for run in layout.fragments if run.track_id == track.id]:
        defaults = track_defaults(header, layout.moov_children, track.id)
        samples = append_fragments(in_moov, runs, defaults, layout.media_end)
        edits = for_fragments(edits, in_moov.ticks, samples.ticks)
    tags = read_tags(header, layout.moov_children) + read_tags(reader, layout.outer_meta)
    first_bytes = int(samples.sizes[:1].sum())
    first_sample = reader.read(samples.first_offset, min(first_bytes, FIRST_SAMPLE_BYTES))

    stored_frames = len(samples.ticks)
    first_keyframe = int(samples.is_keyframe.argmax()) if stored_frames else 0
    first_ticks, keyframe_ticks = samples.ticks[[0, first_keyframe]] if stored_frames else (0, 0)
    samples = _in_presentation_order(samples, evidence)
    ticks, cuts, shown = apply_edits(samples.ticks, edits)

    # A shown frame may refer to one that was cut away, unless the stream opens with an IDR picture.
    earliest, is_late = samples.ticks[shown].min(initial=2**63 - 1), first_keyframe > 0
    is_idr = opens_with_idr(video.format, first_sample, first_bytes)
    shows_early_frames = earliest < keyframe_ticks or (is_late and earliest <= first_ticks)
    needs_earlier_frames = is_late if is_idr is None else not is_idr
    media = Media(
        demuxer="mov",
        track_id=track.id,
        stored_frames=stored_frames,
        timescale=timescale,
        ticks=samples.ticks,
        first_packet_ticks=int(first_ticks),
        shown=shown,
        delay_seconds=edits.delay_seconds,
        ffmpeg_misreads_edits=edits.ffmpeg_misreads,
        starts_before_keyframe=bool(shows_early_frames and needs_earlier_frames),
        frame_bytes=samples.sizes[shown].astype(np.int64) if evidence else None,
        keyframes=np.flatnonzero(samples.is_keyframe) if evidence else None,
    )
    origin = replace(
        identify_track(video, tags, first_sample, layout.file_type, created),
        video_seconds=None if layout.fragments else in_moov.end_ticks / timescale,
        other_tracks=others,
    )
    notes = layout.notes + samples.notes + edits.notes + notes
    return Clip(ticks, timescale, cuts, origin, media, path, notes)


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
    reader: Reader, tracks: list[Track], video: Track, movie_timescale: int
) -> tuple[OtherTrack, ...]:
    others = []
    for track in tracks:
        if track is not video and b"mdhd" in track.media:
            with suppress(MalformedError, ZeroDivisionError):  # the video does not depend on it
                _, timescale, ticks = versioned(reader, track.media[b"mdhd"], CLOCK)
                seconds = ticks / timescale, track.shown_ticks / movie_timescale
                if ticks not in _UNKNOWN_DURATIONS:
                    others.append(OtherTrack(track.handler.decode("latin-1"), *seconds))
    return tuple(others)
