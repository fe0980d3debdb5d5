"""Decodes in order, and matches each picture to the audited timeline by its timestamp."""

from __future__ import annotations

import io
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from typing import Any, cast

import av

from ..inputs.storage import open_binary
from ..model.clip import Clip, Location, Media
from ..model.errors import ClipError
from ..model.urls import is_url
from ..parallel import stop_if_abandoned

_REMOTE_BUFFER_BYTES = 4 << 20
# Before 19, which needs a newer Python than 3.11, PyAV refuses tags that are not UTF-8.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}

_Pictures = Generator[tuple[int, av.VideoFrame], None, None]


def decode_frames(source: Location, clip: Clip) -> _Pictures:
    """Each frame's number and picture. Stretches between cuts come in the order of the media."""
    if clip.media is None:
        raise ClipError("this clip has times but no pictures", "undecodable")
    stretches = zip(clip.media.stretch_ticks.tolist(), clip.stretches(), strict=True)
    pictures: Iterator[tuple[int, av.VideoFrame]] | None = None
    reached_ticks = 0
    with ExitStack() as decoder:
        for start_ticks, numbers in sorted(stretches, key=lambda stretch: stretch[0]):
            if pictures is None or start_ticks <= reached_ticks:  # an edit repeats media
                decoder.close()
                pictures = decoder.enter_context(
                    closing(_media_pictures(source, clip.media, clip.source.codec))
                )
            shift = start_ticks - clip.ticks.item(numbers[0])
            for number in numbers:
                reached_ticks = clip.ticks.item(number) + shift
                for ticks, picture in pictures:
                    if number > numbers[0] or ticks >= start_ticks:  # earlier ones are hidden
                        yield number, _checked(picture, number, ticks, reached_ticks)
                        break
                else:
                    message = f"the decoder ran out of pictures at frame {number}"
                    raise ClipError(message, "decode-mismatch")


def _checked(picture: av.VideoFrame, number: int, ticks: int, expected: int) -> av.VideoFrame:
    if ticks != expected:
        raise ClipError(
            f"the picture decoded for frame {number} is {ticks - expected:+,} ticks from its time "
            "in the table",
            "decode-mismatch",
        )
    if picture.is_corrupt:
        raise ClipError(f"frame {number} is damaged", "undecodable")
    return picture


def _media_pictures(source: Location, media: Media, codec: str | None) -> _Pictures:
    """Every stored picture, with its ticks after the first stored sample's.

    The audit has applied the edits, and FFmpeg misreads some, so it is told to ignore them.
    """
    if codec == "encrypted":
        raise ClipError("the video is encrypted", "undecodable")
    with open_binary(source) as file:
        file.seek(0)
        if isinstance(source, str) and is_url(source):
            file = io.BufferedReader(cast("Any", file), _REMOTE_BUFFER_BYTES)
        try:
            with av.open(
                file, "r", media.demuxer, {"ignore_editlist": "1"}, **_LENIENT_TAGS
            ) as container:
                stream = next((s for s in container.streams.video if s.id == media.track_id), None)
                if stream is None or stream.codec_context is None:
                    raise ClipError(f"FFmpeg has no decoder for {codec}", "undecodable")
                stream.codec_context.thread_type = "AUTO"
                origin = None
                for packet in container.demux(stream):
                    stop_if_abandoned()
                    origin = packet.pts if origin is None else origin
                    # An empty packet ends the stream for the decoder; only the last may do that.
                    for picture in packet.decode() if packet.size or packet.pts is None else ():
                        if picture.pts is None or origin is None:
                            raise ClipError("a picture has no timestamp", "decode-mismatch")
                        yield picture.pts - origin, picture
        except av.FFmpegError as error:
            raise ClipError(f"FFmpeg cannot decode it: {error.strerror}", "undecodable") from error
