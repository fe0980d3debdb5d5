"""Whether one row of a manifest holds together."""

from ..timing.windows import parity_offset
from .records import Pair

_SECONDS_SLACK = 5e-9  # three figures, each rounded to nine decimals
# A usable label is within the clip's limit of the centre: 0.375 slots on the coarsest clock.
_LIMIT_SLOTS = 0.375
_ROUNDING_SLOTS = 0.55


def contradiction(pair: Pair, is_continuous: bool, version: int) -> str | None:
    first, label, last = pair.first, pair.label, pair.last
    size, steps = pair.window or 0, last - first
    if not (0 <= first <= label <= last and pair.usable and 0 <= pair.t_true <= 1):
        return "its frames are out of order, or it is not usable"
    if (pair.span_seconds > 0) != (steps > 0) or (pair.delta is None) != (pair.blur is None):
        return "its span or δ is missing"
    suffix = f"{label:06d}_{f'k{pair.stride}' if pair.stride else f'n{size}'}"
    if not pair.name.endswith(suffix):
        return "its frames are not those that its name gives"
    if version > 1:
        if any(
            f.rpartition(".")[0] != f"{pair.split}/{k}/{pair.name}" for k, f in pair.files.items()
        ):
            return "its files are not those of one pair in its split"
        before = pair.label_seconds - (pair.left_seconds or 0)
        after = (pair.right_seconds or 0) - pair.label_seconds
        if abs(before + after - pair.span_seconds) > _SECONDS_SLACK or min(before, after) < 0:
            return "its times do not add up to its span"
        if steps and abs(pair.t_true - before / pair.span_seconds) > _ROUNDING_SLOTS / steps:
            return (
                f"t_true is {pair.t_true:.3f}, and its times give {before / pair.span_seconds:.3f}"
            )
    if pair.delta is None:
        return None if label - first == last - label == pair.stride else "its stride is uneven"
    if is_continuous:
        return "a continuous exposure has no δ" if pair.delta else None
    if steps != size - 1 or label != first + size // 2:
        return f"frame {label} is not the middle of its window of {size}"
    if abs(pair.delta - parity_offset(size)) * max(steps, 1) > 2 * _LIMIT_SLOTS * bool(steps):
        return f"δ is {pair.delta:.4f}, which evenly spaced frames do not give"
    if steps and abs(pair.t_true - size // 2 / steps) * steps > 4 * _LIMIT_SLOTS:
        return f"t_true is {pair.t_true:.3f}, which evenly spaced frames do not give"
    return None
