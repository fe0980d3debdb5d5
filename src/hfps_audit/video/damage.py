"""Which pictures of a stream rest on damaged data."""

import math
import re
from collections import deque
from collections.abc import Iterator

_REORDERED_PACKETS = 64  # more than any decoder holds back
# H.264 and HEVC forbid three zero bytes in a NAL unit. Some muxers leave start codes in theirs.
_ZEROED = re.compile(rb"\0\0\0(?:[^\0\x01]|\0{4,}\x01)")
_ZEROED_END = bytes(8)  # H.264 encoders pad so, and its decoder notices a slice that ends early


class Damage:
    """Follows a fault through the packets that may refer to it, up to the next keyframe."""

    def __init__(self, damaged_ticks: set[int]) -> None:
        self._damaged = damaged_ticks
        self._recent: deque[tuple[int, bool]] = deque(maxlen=_REORDERED_PACKETS)  # as decoded
        self._until = -math.inf  # pictures shown before this time are affected

    def sent(self, ticks: int, is_keyframe: bool) -> None:
        self._recent.append((ticks, is_keyframe))
        self._follow(ticks, is_keyframe)

    def found(self, ticks: int) -> None:
        """In the packet of this time, which may have been sent a while ago."""
        if ticks in self._damaged and ticks != self._recent[-1][0]:
            return
        times = [time for time, _ in self._recent]
        self._damaged.add(ticks)
        self._until = math.inf
        for later in list(self._recent)[times.index(ticks) + 1 if ticks in times else 0 :]:
            self._follow(*later)

    def _follow(self, ticks: int, is_keyframe: bool) -> None:
        if is_keyframe:  # pictures that follow it and are shown before it still look back
            self._until = min(self._until, ticks)
        if ticks < self._until:
            self._damaged.add(ticks)


def is_zeroed(packet: bytes, codec: str, configuration: bytes | None) -> bool:
    """Failing storage reads as zeros, which FFmpeg may decode to a wrong picture in silence."""
    if codec not in ("h264", "hevc"):
        return False
    return any(
        _ZEROED.search(unit) or (codec == "hevc" and unit.endswith(_ZEROED_END))
        for unit in _nal_units(packet, codec, configuration or b"")
        if not _is_metadata(unit, codec)
    )


def _nal_units(packet: bytes, codec: str, configuration: bytes) -> Iterator[bytes]:
    if configuration[:1] != b"\1":  # Annex B, with start codes
        yield from (unit.rstrip(b"\0") for unit in packet.split(b"\0\0\1"))
        return
    field_bytes = 1 + int.from_bytes(configuration[4 if codec == "h264" else 21 :][:1]) % 4
    at = 0
    while size := int.from_bytes(packet[at : at + field_bytes]):
        at += field_bytes + size
        yield packet[at - size : at]
    yield packet[at:]  # padding, unless a length was zeroed


def _is_metadata(unit: bytes, codec: str) -> bool:
    """SEI and the makers' own units, which cameras do not always escape."""
    first = int.from_bytes(unit[:1])
    return first & 31 == 6 or first & 31 > 23 if codec == "h264" else first >> 1 & 63 > 38
