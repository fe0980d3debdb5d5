"""Puts tracks, samples, fragments, edits and tags together into a `Clip`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...model.clip import Clip, Media, Note
from ...model.limits import MAX_SPAN_TICKS, check_limit
from .atoms import payload, required
from .edits import Edits, apply_edits, everything, for_fragments, read_edits
from .layout import Layout, read_layout
from .reader import Reader
from .samples import Samples, read_samples
from .signatures import FIRST_SAMPLE_BYTES, identify, opens_with_idr
from .tags import read_tags
from .tracks import Track, choose_video, read_clock, read_timescale, read_tracks


def read_movie(reader: Reader, path: str | None, track_id: int | None, evidence: bool) -> Clip:
    layout = read_layout(reader)
    header = layout.header_reader
    tracks = read_tracks(header, layout.moov_children)
    fragment_frames = {}
    if layout.fragments:
        from . import fragments

        moofs = fragments.Fragments(layout.fragments)
        fragment_frames = fragments.count_by_track(moofs)
    video = choose_video(header, tracks, fragment_frames, track_id)
    track = video.track
    timescale = read_timescale(header, required(track.media, track.parts[b"mdia"], b"mdhd"))
    tags = read_tags(header, layout.moov_children)
    edits = _track_edits(layout, track, timescale)
    display = payload(header, track.parts[b"tkhd"], 96)[-44:]

    samples = in_moov = read_samples(header, video.stbl, video.tables, layout.media_end)
    if fragment_frames.get(track.id):
        samples = fragments.append_fragments(layout, moofs, track.id, in_moov)
        edits = for_fragments(edits, in_moov.ticks, samples.ticks)
    first_bytes = int(samples.sizes[:1].sum())
    first_sample = reader.read(samples.first_offset, min(first_bytes, FIRST_SAMPLE_BYTES))

    stored_frames = len(samples.ticks)
    origin_ticks = samples.ticks[:1].copy()
    keyframe_ticks = samples.ticks[samples.first_keyframe :][:1].copy()
    samples = _in_presentation_order(samples, with_sizes=evidence)
    shown = apply_edits(samples.ticks, edits)
    stretch_ticks = samples.ticks[shown.stretch_positions] if len(shown.ticks) else origin_ticks

    notes = layout.notes + samples.notes + edits.notes
    if video.rival_ids:
        others = ", ".join(map(str, video.rival_ids))
        notes += (
            ("other-tracks", f"track {track.id} was audited; --track picks another: {others}"),
        )
    starts_before_keyframe = len(shown.ticks) > 0 and _needs_missing_frames(
        int(stretch_ticks.min() - origin_ticks[0]),
        int(keyframe_ticks[0] - origin_ticks[0]),
        samples.first_keyframe,
        opens_with_idr(video.format, first_sample, first_bytes),
    )
    media = Media(
        demuxer="mov",
        track_id=track.id,
        stored_frames=stored_frames,
        stretch_positions=shown.stretch_positions,
        stretch_ticks=stretch_ticks - origin_ticks,
        delay_seconds=edits.delay_seconds,
        ffmpeg_misreads_edits=edits.ffmpeg_misreads,
        starts_before_keyframe=starts_before_keyframe,
        frame_bytes=samples.sizes[shown.positions].astype(np.int64) if evidence else None,
        picture_header=display + video.description,
    )
    origin = identify(video, tags, first_sample)
    if evidence and not layout.fragments:
        origin = replace(
            origin,
            video_seconds=in_moov.end_ticks / timescale,
            other_track_seconds=_other_clocks(header, tracks, track),
        )
    return Clip(shown.ticks, timescale, shown.cuts, origin, media, path, notes)


def _needs_missing_frames(
    earliest_ticks: int, keyframe_ticks: int, first_keyframe: int, is_idr: bool | None
) -> bool:
    """Whether a shown frame may refer to one that was cut away. Times are from the first sample."""
    is_late = first_keyframe > 0
    shows_early_frames = earliest_ticks < keyframe_ticks or (is_late and earliest_ticks <= 0)
    return shows_early_frames and (is_late if is_idr is None else not is_idr)


def _track_edits(layout: Layout, track: Track, timescale: int) -> Edits:
    if b"edts" not in track.parts:
        return everything()
    mvhd = required({atom.kind: atom for atom in layout.moov_children}, layout.moov, b"mvhd")
    movie_timescale = read_timescale(layout.header_reader, mvhd)
    return read_edits(layout.header_reader, track.parts[b"edts"], movie_timescale, timescale)


def _in_presentation_order(samples: Samples, with_sizes: bool) -> Samples:
    """Sort by time, in place, leaving out empty samples: a decoder shows nothing for those."""
    ticks, sizes = samples.ticks, samples.sizes
    notes: tuple[Note, ...] = samples.notes
    if empty := len(sizes) - np.count_nonzero(sizes):
        ticks, sizes = ticks[sizes > 0], sizes[sizes > 0]
        notes += (("empty-samples", f"{empty:,} stored frames hold no data and are not shown"),)
    if with_sizes:
        sizes = sizes[ticks.argsort(kind="stable")]
    ticks.sort()
    if len(ticks):
        check_limit(int(ticks[-1]) - int(ticks[0]), MAX_SPAN_TICKS, "ticks of duration")
    return samples._replace(ticks=ticks, sizes=sizes, notes=notes)


def _other_clocks(
    reader: Reader, tracks: list[Track], video: Track
) -> tuple[tuple[str, float], ...]:
    clocks = [
        (track.handler.decode("latin-1"), *read_clock(reader, track.media[b"mdhd"]))
        for track in tracks
        if track is not video and b"mdhd" in track.media
    ]
    return tuple((kind, ticks / scale) for kind, scale, ticks in clocks if scale and ticks)
