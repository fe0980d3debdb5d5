"""The tests that need several takes (the paper's Table 3). They describe, and show no cause."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import comb, factorial

import numpy as np

from ..model.arrays import Floats
from ..model.results import AuditResult, Timing
from ..model.wording import counted, percent
from .evidence import Evidence, Line, Support
from .explanation import Explanation
from .takes import Comparison

_SIGNIFICANT = 0.05
_DRAWS, _AT_ONCE = 10_000, 200
# Clusters that fall alike in every take give changes of one sign, but smaller than these.
_LEAST_CHANGE = 0.15  # of the held share
_LEAST_HOLDS = 4  # in a decile: half a cluster


def weigh_takes(takes: Comparison, explained: Sequence[Explanation]) -> list[Evidence]:
    uneven = takes.results("uneven")
    held = [(r.footage_seconds, d) for r in uneven if r.timing and len(d := _deciles(r.timing))]
    lines = []
    if held:
        seconds, deciles = map(np.array, zip(*held, strict=True))
        frames = float(np.median([result.frames or 0 for result in uneven]))
        lines += [
            ("drift", "The held share drifts", _drift(deciles, frames)),
            ("length", "It rises with length, as from heat", _length(seconds, deciles)),
        ]
    even = takes.results("even")
    if even and uneven and all(result.motion for result in even + uneven):
        sides = np.array([*map(_pictures, uneven)]).T, np.array([*map(_pictures, even)]).T
        light, speed = zip(*sides, strict=True)
        lines += [
            ("brightness", "Uneven takes are darker", _two_groups(*light, "of 255", -1)),
            ("scene-motion", "Their motion differs", _two_groups(*speed, "widths a second")),
        ]
    tests = (Evidence(name, hypothesis, *line) for name, hypothesis, line in lines)
    return [*_tally(takes.uneven_among(explained)), *tests]


def _tally(uneven: list[Explanation]) -> Iterator[Evidence]:
    """Each clip's own evidence, counted. Takes that disagree settle nothing."""
    for lines in zip(*(item.evidence for item in uneven), strict=False):
        counts = Counter(line.outcome for line in lines if line.outcome != "cannot tell")
        outcome: Support = next(iter(counts)) if len(counts) == 1 else "cannot tell"
        text = (
            f"{counts.total()} of {counted(len(lines), 'take')}" if counts else "no take shows it"
        )
        if len(counts) > 1:
            text = f"supported in {counts['supported']}, excluded in {counts['excluded']}"
        yield Evidence(lines[0].id, lines[0].hypothesis, outcome, text)


def _deciles(timing: Timing) -> Floats:
    """Held shares between the first hold and the last, so that the onset is not taken for drift."""
    shares = np.trim_zeros(np.array(timing.held_share_over_time))[1:-1]
    if len(shares) < 10 or not shares.any():
        return np.empty(0)
    return np.asarray(shares.repeat(10).reshape(10, -1).mean(axis=1))


def _pictures(result: AuditResult) -> tuple[float, float]:
    """Brightness, and motion in a unit that does not depend on the size or the rate."""
    assert result.motion
    assert result.source
    rate = result.capture_fps or result.nominal_fps or 0
    return result.motion.brightness, result.motion.step_px * rate / (result.source.width or 1)


def _drift(deciles: Floats, frames: float) -> Line:
    """Wilcoxon's signed-rank test of the last decile against the first."""
    change = deciles[:, -1] - deciles[:, 0]
    change = change[np.abs(change) > 1e-9]
    signed = np.sign(change) * _ranks(np.abs(change))
    shape = (_AT_ONCE, len(signed))
    p_value = _p_value(signed.sum(), lambda random: random.choice((-1, 1), shape) @ signed)
    first, last = deciles.mean(axis=0)[[0, -1]].tolist()
    text = f"{percent(first)} in the first decile, {percent(last)} in the last"
    fits = abs(last - first) > max(_LEAST_CHANGE * max(first, last), 10 * _LEAST_HOLDS / frames)
    return _line(text, p_value, 2 ** len(deciles), fits, first_decile=first, last_decile=last)


def _length(seconds: Floats, deciles: Floats) -> Line:
    """Spearman's test, on the share after the onset: over a whole take it would always rise."""
    shares = deciles.mean(axis=1)
    rho, p_value = _rank_correlation(seconds, shares)
    ends = seconds.argsort()[[0, -1]]
    text = ", ".join(f"{percent(shares[at])} at {seconds[at]:,.1f} s" for at in ends)
    fits = rho > 0 and np.ptp(shares) > _LEAST_CHANGE * shares.max()
    orders = factorial(min(len(seconds), 10)) if np.ptp(seconds) else 1
    return _line(text, p_value, orders, fits, spearman=rho)


def _two_groups(uneven: Floats, even: Floats, unit: str, sign: int = 0) -> Line:
    """Mann and Whitney's test, which is a rank correlation with the side that a take is on."""
    values = np.append(uneven, even)
    rho, p_value = _rank_correlation(values, np.repeat([1.0, 0], [len(uneven), len(even)]))
    one, other = float(uneven.mean()), float(even.mean())
    text = f"{one:.3g} against {other:.3g} {unit}"
    orders = comb(len(values), len(even))
    return _line(text, p_value, orders, rho * sign >= 0, uneven=one, even=other)


def _line(text: str, p_value: float, orders: int, fits: bool, **figures: float) -> Line:
    """`orders` counts the ways the takes could fall. With too few, no result is significant."""
    if orders <= 2 / _SIGNIFICANT:
        return "cannot tell", f"{text}; too few takes to test", {**figures, "p_value": None}
    outcome: Support = "supported" if fits and p_value < _SIGNIFICANT else "not supported"
    caveat = ", but too small or the other way" * (p_value < _SIGNIFICANT and not fits)
    return outcome, f"{text}; p = {p_value:.2g}{caveat}", {**figures, "p_value": p_value}


def _rank_correlation(one: Floats, other: Floats) -> tuple[float, float]:
    """Spearman's coefficient, and its two-sided p."""
    x, y = (_ranks(values) - (len(values) + 1) / 2 for values in (one, other))
    rho = float(x @ y / (np.sqrt((x @ x) * (y @ y)) or 1))
    return rho, _p_value(x.dot(y), lambda random: random.permuted([y] * _AT_ONCE, axis=1) @ x)


def _p_value(observed: float, draw: Callable[[np.random.Generator], Floats]) -> float:
    random = np.random.default_rng(0)
    draws = np.concatenate([draw(random) for _ in range(_DRAWS // _AT_ONCE)])
    return (1 + int((np.abs(draws) >= abs(observed)).sum())) / (1 + _DRAWS)


def _ranks(values: Floats) -> Floats:
    """From 1. Equal values share their mean rank."""
    _, places, counts = np.unique(values.round(9), return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[places])
