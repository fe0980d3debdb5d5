"""Times of day, with or without a date and a zone."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np

from ...model.arrays import Ints
from ...model.errors import ClipError
from .table import Cells, bad_times, cell_text

# Spreadsheets shorten a time to minutes and seconds, as in 59:58.3.
DATE = re.compile(
    r"(?:(?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{8}|(?:\d\d?[ -])?[A-Za-z]{3,9}[\d ,-]+?\d\d)"
    r",?[T _-]+)?(?:(?P<hours>\d\d?):|(?=\d\d?:\d\d[.,]))"
    r"(?P<minutes>[0-5]?\d):(?P<seconds>[0-5]?\d(?:[.,]\d+)?) ?(?P<half>[AaPp][Mm])? ?"
    r"(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.ASCII,
)
_ORDERS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%Y%m%d"),
    *("%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%d %b %y"),
)


def split_dates(cells: Cells, lines: Ints) -> tuple[Ints, Cells]:
    """The start of each cell's minute, in seconds, and the seconds as they are written."""
    before, _, rest = np.char.partition(cells, b":").T
    minutes = before
    if b":" in rest[0]:
        minutes, _, rest = np.char.partition(rest, b":").T
    after = np.char.lstrip(rest, b"0123456789.,")
    # Only the rows at which more than the seconds change are parsed one by one.
    is_new = np.any([part[1:] != part[:-1] for part in (before, minutes, after)], axis=0)
    firsts = np.flatnonzero(np.append(True, is_new))
    matches = []
    for at in firsts.tolist():
        if not (match := DATE.fullmatch(cells[at].decode(errors="replace"))):
            raise bad_times(f"line {lines[at]:,} has {cell_text(cells[at])}, not a time")
        matches.append(match)
    days = _day_numbers(list(dict.fromkeys(match["date"] or "" for match in matches)))
    starts = np.array(
        [86400 * days[match["date"] or ""] + minute_start(match) for match in matches]
    )
    return starts.repeat(np.diff(firsts, append=len(cells))), np.char.replace(rest, after, b"")


def minute_start(match: re.Match[str]) -> int:
    """In seconds from midnight UTC, if a zone is given."""
    hours = int(match["hours"] or 0)
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"].lower() == "pm")
    zone = 60 * int(match["zone_hours"] or 0) + int(match["zone_minutes"] or 0)
    return 60 * (60 * hours + int(match["minutes"]) + (zone if match["sign"] == "-" else -zone))


def _day_numbers(dates: list[str]) -> dict[str, int]:
    """From the first date. One date needs no reading, and a recording runs into the next day."""
    if len(dates) == 1:
        return {dates[0]: 0}
    fields = [" ".join(re.findall(r"[A-Za-z]+|\d+", date)) for date in dates]
    readings = set()
    for order in _ORDERS:
        with suppress(ValueError):
            days = [datetime.strptime(each, order).toordinal() for each in fields]
            readings.add(tuple(day - days[0] for day in days))
    readings = readings & {tuple(range(len(dates)))} or readings
    if len(readings) != 1:
        problem = "may have the day or the month first" if readings else "are not both dates"
        message = f"{dates[0]!r} and {dates[-1]!r} {problem}; write dates as 2024-05-31"
        raise ClipError(message, "unclear-times" if readings else "bad-times")
    return dict(zip(dates, readings.pop(), strict=True))
