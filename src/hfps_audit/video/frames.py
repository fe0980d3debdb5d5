"""Decodes in order, and matches each picture to the audited timeline by timestamp or by count."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing

import av
import numpy as np

from ..model.arrays import Ints
from ..model.clip import Clip, Location, Media
from ..model.errors import ClipError
from .decoder import Pictures, StreamNotes, decode_media
from .images import decode_images

_MOST_WAITING = 66  # two of the longest groups of reordered pictures


class Frames:
    """Each frame's number and picture. Stretches between cuts come in the order of the media.

    A damaged frame may be missing or wrong, and is known for certain only once the loop has ended.
    """

    def __init__(self, source: Location, clip: Clip, are_kept: bool = False) -> None:
        """Pictures that `are_kept` in a dataset are decoded so that no complaint can be missed."""
        if clip.media is None:
            raise ClipError("this clip has times but no pictures", "no-pictures")
        if clip.source.codec == "encrypted":
            raise ClipError("the video is encrypted", "undecodable")
        if clip.media.refusal:
            raise ClipError(clip.media.refusal, "no-pictures")
        self._source, self._media, self._are_kept = source, clip.media, are_kept
        self._due = clip.media.ticks[clip.media.shown] - clip.media.first_packet_ticks
        self.notes = StreamNotes()
        self._damaged_ticks = self.notes.damaged_ticks
        self._pictures = (self._count if clip.media.is_counted else self._match)(clip.media)

    def __iter__(self) -> Iterator[tuple[int, av.VideoFrame]]:
        return self._pictures

    def close(self) -> None:
        self._pictures.close()

    def damaged(self) -> Ints:
        return np.flatnonzero(np.isin(self._due, list(self._damaged_ticks)))

    def _decode(self, media: Media) -> Pictures:
        if media.files:
            return decode_images(media.files, self._damaged_ticks)
        return decode_media(self._source, media, self.notes, self._are_kept)

    def _count(self, media: Media) -> Pictures:
        """Without timestamps, one picture that does not come out shifts all later numbers.

        So pictures wait until every packet has given one, up to the end of the next group.
        """
        waiting: list[av.VideoFrame] = []
        damaged = self._damaged_ticks
        number = ready = latest = 0
        with closing(decode_media(self._source, media, self.notes, self._are_kept)) as pictures:
            for packet, picture in pictures:
                waiting.append(picture)
                latest = max(latest, packet)
                is_surplus = number + len(waiting) > len(self._due)
                if damaged or is_surplus or len(waiting) > _MOST_WAITING:
                    raise _miscount(number)
                if latest + 1 == number + len(waiting):
                    yield from enumerate(waiting[:ready], number)
                    number, waiting = number + ready, waiting[ready:]
                    ready = len(waiting)
        if damaged or number + len(waiting) != len(self._due):
            raise _miscount(number)
        yield from enumerate(waiting, number)

    def _match(self, media: Media) -> Pictures:
        pictures: Generator[tuple[int, av.VideoFrame], None, None] | None = None
        ahead: tuple[int, av.VideoFrame] | None = None
        reached, is_blank = 0, True
        with ExitStack() as decoder:
            for position, numbers in sorted(media.stretches(), key=lambda stretch: stretch[0]):
                if pictures is None or position < reached:  # an edit repeats media
                    decoder.close()
                    pictures, ahead = self._decode(media), None
                    decoder.enter_context(closing(pictures))
                reached = position + len(numbers)
                for number in numbers:
                    due = self._due.item(number)
                    ahead = ahead or next(pictures, None)
                    while ahead and ahead[0] < due and self._may_pass(ahead[0], number, numbers):
                        ahead = next(pictures, None)
                    if ahead and ahead[0] == due:
                        yield number, ahead[1]
                        ahead, is_blank = None, False
                    elif due not in self._damaged_ticks:
                        raise _mismatch(number, ahead[0] - due if ahead else None)
        if is_blank:
            raise ClipError("FFmpeg cannot decode any of its pictures", "undecodable")

    def _may_pass(self, ticks: int, number: int, stretch: range) -> bool:
        """Pictures before a stretch are hidden, and damaged ones may come out of turn."""
        return number == stretch[0] or ticks in self._damaged_ticks


def _miscount(number: int) -> ClipError:
    return ClipError(
        f"a picture at or after frame {number} is damaged or missing, and there are no timestamps "
        "to tell which",
        "decode-mismatch",
    )


def _mismatch(number: int, error_ticks: int | None) -> ClipError:
    if error_ticks is None:
        return ClipError(f"the decoder ran out of pictures at frame {number}", "decode-mismatch")
    return ClipError(
        f"the picture for frame {number} is {error_ticks:+,} ticks from its time in the table",
        "decode-mismatch",
    )
