"""Decodes a stretch of a clip, and matches each picture to the table by timestamp or by count."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import pairwise

import av
import numpy as np

from ..model.arrays import NO_INDICES, Ints
from ..model.clip import Clip, Location, Media
from ..model.errors import ClipError, UnreadableError
from ..parallel import stop_if_abandoned
from .decoder import Pictures, StreamNotes, decode_media
from .image_files import read_image

_MOST_REORDERED = 16
_MOST_WAITING = 66  # two of the longest groups of reordered pictures
# After a keyframe that is no clean start, as with intra refresh, pictures look damaged or missing.
_KEYFRAMES_BACK = (0, 1, 3)
_IMAGE_FORMATS = {(2, 1): "gray", (2, 2): "gray16le", (3, 1): "rgb24", (3, 2): "rgb48le"}


class Frames:
    """The number and picture of each `wanted` frame, in order, less the damaged ones.

    Decoding starts at the keyframe before the first, if the clip was read with its evidence.
    """

    def __init__(self, source: Location, clip: Clip, wanted: range | None = None) -> None:
        self._source, self._media = source, media_of(clip)
        self._wanted = range(clip.frames) if wanted is None else wanted
        self._damaged: list[int] = []
        self.notes = StreamNotes()
        if self._media.files:
            self._pictures = self._read()
        elif self._media.is_counted and self._media.keyframes is None:
            self._pictures = self._count(clip.frames)
        else:
            self._pictures = self._match()

    def __iter__(self) -> Iterator[tuple[int, av.VideoFrame]]:
        return self._pictures

    def close(self) -> None:
        self._pictures.close()

    def damaged(self) -> Ints:
        """The frames that have been passed over so far."""
        return np.array(self._damaged, np.int64)

    def _read(self) -> Pictures:
        for number in self._wanted:
            stop_if_abandoned()
            try:
                image = read_image(self._media.files[number])
            except UnreadableError:
                self._damaged.append(number)
                continue
            layout = _IMAGE_FORMATS[image.ndim, image.itemsize]
            yield number, av.VideoFrame.from_ndarray(image, layout)

    def _count(self, frames: int) -> Pictures:
        """Without timestamps, one picture that does not come out shifts all later numbers.

        So pictures wait until every packet has given one, up to the end of the next group.
        """
        waiting: list[av.VideoFrame] = []
        damaged, wanted = self.notes.damaged_ticks, self._wanted
        number = ready = latest = 0
        with closing(decode_media(self._source, self._media, self.notes)) as pictures:
            for packet, picture in pictures:
                waiting.append(picture)
                latest = max(latest, packet)
                if damaged or number + len(waiting) > frames or len(waiting) > _MOST_WAITING:
                    raise _miscount(number)
                if latest + 1 == number + len(waiting):
                    yield from (e for e in enumerate(waiting[:ready], number) if e[0] in wanted)
                    number, waiting = number + ready, waiting[ready:]
                    ready = len(waiting)
                    if number >= wanted.stop:
                        return
        if damaged or number + len(waiting) != frames:
            raise _miscount(number)
        yield from (each for each in enumerate(waiting, number) if each[0] in wanted)

    def _match(self) -> Pictures:
        positions = _positions(self._media)[self._wanted.start : self._wanted.stop]
        edits = (np.flatnonzero(np.diff(positions) != 1) + 1).tolist()
        for first, stop in pairwise([0, *edits, len(positions)] if len(positions) else ()):
            yield from self._match_run(positions.item(first), self._wanted[first:stop])

    def _match_run(self, position: int, numbers: range) -> Pictures:
        """Neighbouring pictures. Trouble counts only once earlier keyframes have met it too."""
        offset, keyframes = position - numbers.start, self._media.keyframes
        starts = (
            NO_INDICES
            if keyframes is None
            else keyframes[: keyframes.searchsorted(position, "right")]
        )
        tries = [int(starts[-1 - back]) for back in _KEYFRAMES_BACK if back + 1 < len(starts)]
        for attempt, start in enumerate([*tries, None], 1):
            try:
                with closing(self._due_pictures(start, numbers, offset)) as pictures:
                    for number, picture in pictures:
                        if picture is not None:
                            yield number, picture
                        elif start is None or (
                            attempt == len(_KEYFRAMES_BACK) and self.notes.pictures
                        ):
                            self._damaged.append(number)
                        else:
                            break
                        numbers = numbers[1:]
            except ClipError as error:
                if start is None or error.finding_id not in ("decode-mismatch", "undecodable"):
                    raise
            if not numbers:
                return

    def _due_pictures(
        self, start: int | None, numbers: range, offset: int
    ) -> Generator[tuple[int, av.VideoFrame | None], None, None]:
        """From the keyframe at the position `start`. A damaged frame has no picture."""
        self.notes = notes = StreamNotes()
        start_ticks = None if start is None else self._ticks(start)
        with closing(decode_media(self._source, self._media, notes, start_ticks)) as pictures:
            ahead = None
            for number in numbers:
                due = self._ticks(number + offset)
                ahead = ahead or next(pictures, None)
                while ahead and ahead[0] < due and number == numbers.start:
                    ahead = next(pictures, None)
                if ahead and ahead[0] == due:
                    yield number, ahead[1]
                    ahead = None
                elif self._is_near_damage(number + offset):
                    yield number, None
                else:
                    raise _mismatch(number, ahead[0] - due if ahead else None)

    def _is_near_damage(self, position: int) -> bool:
        """A sound picture that waits in the decoder when it meets damage may never come out."""
        stop = min(position + _MOST_REORDERED, len(self._media.ticks))
        near = range(max(position - _MOST_REORDERED, 0), stop)
        return any(self._ticks(each) in self.notes.damaged_ticks for each in near)

    def _ticks(self, position: int) -> int:
        media = self._media
        return (
            position if media.is_counted else media.ticks.item(position) - media.first_packet_ticks
        )


def media_of(clip: Clip) -> Media:
    if clip.media is None:
        raise ClipError("this clip has times but no pictures", "no-pictures")
    if clip.source.codec == "encrypted":
        raise ClipError("the video is encrypted", "undecodable")
    if clip.media.refusal:
        raise ClipError(clip.media.refusal, "no-pictures")
    return clip.media


def lead_frames(clip: Clip) -> Ints:
    """For each frame, how many pictures lie between it and the keyframe that it is decoded from."""
    media = media_of(clip)
    positions = _positions(media)
    starts = np.append(0, [] if media.keyframes is None else media.keyframes).astype(np.int64)
    return positions - starts[starts.searchsorted(positions, "right") - 1]


def no_pictures() -> ClipError:
    return ClipError("FFmpeg cannot decode any of its pictures", "undecodable")


def _positions(media: Media) -> Ints:
    return np.arange(len(media.ticks))[media.shown]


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
