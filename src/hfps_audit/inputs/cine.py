"""Phantom `.cine`: the camera's time for each frame. The header's rate can be far from true."""

from struct import Struct
from typing import Any

import numpy as np

from ..model.arrays import NO_INDICES, Ints
from ..model.clip import Clip, Media, Note, Origin
from ..model.errors import ClipError, MalformedError
from ..model.limits import MAX_FRAMES, MAX_SPAN_TICKS, check_limit
from .byte_reader import Reader

_HEADER = Struct("<4xH14xIIII4xI")  # compression, frames, three offsets, the trigger's time
_BITMAP = Struct("<4xii2xHI")  # width, height, bits a pixel, packing
_SETUP_START = Struct("<140x2sH")  # "ST", and the length of the setup
_SETUP = Struct("<768xI16xI16xI")  # rate, colour enabled, colour filter
_BLOCK = Struct("<IH2x")  # size with this header, and type
_U32, _U64 = Struct("<I"), Struct("<Q")
_TIME_BLOCK = 1002
_MOST_BLOCKS = 256
_DEVELOPED, _UNDEVELOPED = 0, 2  # 1 is JPEG
_PLAIN, _PACKED_10 = 0, 256
_JUMP_SECONDS, _JUMP_INTERVALS = 3600, 1000


def read_cine(reader: Reader, path: str | None, evidence: bool) -> Clip:
    compression, frames, bitmap_at, setup_at, index_at, trigger_seconds = _fields(
        reader, 0, _HEADER
    )
    check_limit(frames, MAX_FRAMES, "frames")
    width, height, bits, packing = _fields(reader, bitmap_at, _BITMAP)
    signature, setup_bytes = _fields(reader, setup_at, _SETUP_START)
    if signature != b"ST" or setup_bytes < _SETUP.size or not frames:
        raise MalformedError("this .cine has no frames, or its setup is damaged or too old")
    rate, is_colour, colour_filter = _fields(reader, setup_at, _SETUP)
    end = _end_of_pictures(reader, index_at, frames)

    stamps = _time_block(reader, setup_at + setup_bytes, index_at, frames)
    cuts = NO_INDICES
    notes: tuple[Note, ...] = ()
    if stamps is None:
        ticks, timescale = np.arange(frames), max(rate, 1)
    else:
        ticks, timescale = _ticks(stamps)
        cuts, notes = _clock_jumps(ticks, timescale)
    sizes = None
    if evidence:
        sizes = np.diff(np.frombuffer(reader.read(index_at, 8 * frames), "<i8"), append=end)

    refusal = None
    if compression not in (_DEVELOPED, _UNDEVELOPED) or packing not in (_PLAIN, _PACKED_10):
        refusal = "FFmpeg does not read this .cine's packing"
    elif compression == _DEVELOPED and bits <= 16 and is_colour and colour_filter & 0xFFFFFF:
        refusal = "this .cine is from a colour sensor, but FFmpeg would read it as grey"
    media = Media(
        demuxer="cine",
        track_id=None if refusal else 0,
        stored_frames=frames,
        timescale=max(rate, 1),
        ticks=np.arange(frames),
        first_packet_ticks=0,
        shown=slice(None),
        frame_bytes=sizes,
        keyframes=np.arange(frames) if evidence else None,
        is_counted=True,
        refusal=refusal,
    )
    origin = Origin(
        make="Phantom",
        codec="raw",
        width=abs(width) or None,
        height=abs(height) or None,
        camera_trace="Phantom",
        camera="Phantom",
        timed_by=None if stamps is None else "the camera's time block",
        untimed="this .cine" if stamps is None else None,
        # Developed colour and 10-bit packing both carry a gamma curve.
        curve="linear" if bits <= 16 and packing == _PLAIN else None,
        recorded_day=trigger_seconds // 86400 or None,
    )
    return Clip(ticks, timescale, cuts, origin, media, path, notes)


def _fields(reader: Reader, offset: int, layout: Struct) -> tuple[Any, ...]:
    reader.require(offset + layout.size)
    return layout.unpack(reader.read(offset, layout.size))


def _end_of_pictures(reader: Reader, index_at: int, frames: int) -> int:
    """Each picture follows a note, which opens with its own size and ends with the picture's."""
    (last_at,) = _fields(reader, index_at + 8 * (frames - 1), _U64)
    (note_bytes,) = _fields(reader, last_at, _U32)
    if last_at < index_at + 8 * frames or note_bytes < 8:
        raise MalformedError(f"the index points at byte {last_at:,}, where there is no picture")
    end: int = last_at + note_bytes + _fields(reader, last_at + note_bytes - 4, _U32)[0]
    reader.require(end)
    return end


def _time_block(reader: Reader, at: int, index_at: int, frames: int) -> Ints | None:
    """Nanoseconds from the first frame. Tagged blocks lie between the setup and the index."""
    for _ in range(_MOST_BLOCKS):
        if at + _BLOCK.size > index_at:
            break
        size, kind = _fields(reader, at, _BLOCK)
        if not _BLOCK.size <= size <= index_at - at:
            raise MalformedError(f"the block at byte {at:,} has the impossible size {size:,}")
        if kind == _TIME_BLOCK:
            if (count := (size - _BLOCK.size) // 8) != frames:
                raise MalformedError(f"the time block has {count:,} times for {frames:,} frames")
            pairs = np.frombuffer(reader.read(at + _BLOCK.size, 8 * frames), "<u4").astype(np.int64)
            # Seconds in 32.32 fixed point, whose lowest two bits are flags.
            stamps: Ints = pairs[1::2] * 10**9 + ((pairs[::2] & ~3) * 10**9 + 2**31 >> 32)
            stamps -= stamps[0]
            return stamps
        at += size
    return None


def _ticks(nanoseconds: Ints) -> tuple[Ints, int]:
    """In microseconds where the camera counted those, or where nanoseconds would be too many."""
    if (is_back := nanoseconds[1:] < nanoseconds[:-1]).any():
        message = f"the camera's time runs backwards after frame {is_back.argmax()}"
        raise ClipError(message, "time-runs-backwards")
    micro = (nanoseconds + 500) // 1000
    if np.abs(nanoseconds - 1000 * micro).max() <= 3 or nanoseconds[-1] > MAX_SPAN_TICKS:
        return micro, 10**6
    return nanoseconds, 10**9


def _clock_jumps(ticks: Ints, timescale: int) -> tuple[Ints, tuple[Note, ...]]:
    """A stamp that is days late is a break in the clock, not a billion lost frames."""
    intervals = np.diff(ticks)
    jumps = np.flatnonzero(intervals > _JUMP_SECONDS * timescale)
    if len(jumps):
        jumps = jumps[intervals[jumps] > _JUMP_INTERVALS * np.median(intervals)]
    if not len(jumps):
        return NO_INDICES, ()
    hours = intervals[jumps[0]] / timescale / 3600
    length = f"{hours // 24:,.0f} days" if hours >= 48 else f"{hours:.1f} hours"
    message = f"the camera's clock jumps {length} after frame {jumps[0]}, which counts as a cut"
    return jumps, (("clock-jump", message),)
