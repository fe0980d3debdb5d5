"""Sizes past which input is refused, before anything is allocated for it."""

from .errors import TooLargeError

MAX_FRAMES = 50_000_000  # 58 hours at 240 fps
MAX_TABLE_BYTES = 1 << 30
MAX_DEPTH = 16
MAX_SIBLING_ATOMS = 4_000_000
MAX_EDITS = 1_000_000
MAX_SPAN_TICKS = 1 << 53  # up to here a float64 holds every tick exactly


def check_limit(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise TooLargeError(f"{amount:,.0f} {what}, past the limit of {limit:,}")
