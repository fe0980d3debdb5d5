"""Each function draws one chart on the axes that it is given. No chart shows a file's own text."""

from collections import Counter

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from ..checks.totals import Run
from ..model.results import AuditResult, WindowStats
from ..timing.holds import Holds
from ..timing.uniformity import Spacing, timing_errors

BLUE, RED, GREY = "#2166ac", "#c0392b", "#8a8a8a"
_GROUPS = (("uniform", BLUE), ("not uniform", RED))
_LONGEST_SLOTS = 4
_LONGEST_GAP = 30
_LAGS = 72
# A long clip is reduced to these, in ways that hide no single drop.
_BINS, _RASTER_ROWS, _RASTER_COLUMNS = 400, 40, 160


def rates(axes: Axes, run: Run) -> None:
    """The paper's Figure 2a."""
    timed = (result for result in run.results if result.timing)
    clips = sorted((r.effective_fps or 0, r.nominal_fps or 0, _group(r)) for r in timed)
    effective, nominal, groups = map(np.array, zip(*clips, strict=True))
    edges = np.arange(len(clips) + 1) + 0.5
    axes.stairs(nominal, edges, baseline=None, color=GREY, ls="--", label="nominal")
    for label, colour in _GROUPS:
        if len(at := np.flatnonzero(groups == label)):
            size = 5 if len(clips) < 100 else 2
            axes.plot(at + 1, effective[at], "o", color=colour, ms=size, label=label)
    axes.set(title="Effective rate of each clip", xlabel="clips, slowest first", ylabel="fps")
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(loc="lower right")


def durations(axes: Axes, run: Run) -> None:
    for (label, colour), shift in zip(_GROUPS, (-0.02, 0.02), strict=True):
        tally: Counter[float] = Counter()
        for timing in (r.timing for r in run.results if r.timing and _group(r) == label):
            slot = timing.nominal_interval_ticks or 1
            for ticks, count in timing.durations:
                tally[min(round(ticks / slot, 1), _LONGEST_SLOTS) + shift] += count
        if tally:
            shares = [count / tally.total() for count in tally.values()]
            axes.bar([*tally], shares, 0.04, color=colour, label=label, log=True)
            axes.legend(loc="upper right")
    axes.set(title="Share of intervals at each duration", xlabel="duration, slots")
    axes.set_xlim(-0.1, _LONGEST_SLOTS + 0.2)
    slots = range(_LONGEST_SLOTS + 1)
    axes.set_xticks(slots, [*map(str, slots[:-1]), f"{_LONGEST_SLOTS}+"])
    axes.set_ylim(min(axes.get_ylim()[0] / 3, 0.005), 1.5)
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def residual(axes: Axes, spacing: Spacing) -> None:
    ticks, limit = spacing.ticks, spacing.limit_ticks
    errors = timing_errors(ticks, spacing.cuts, spacing.slot_ticks)
    starts = np.arange(0, len(ticks), -(-len(ticks) // _BINS))
    low, high = np.minimum.reduceat(errors, starts), np.maximum.reduceat(errors, starts)
    seconds = np.append(ticks[starts], ticks[-1]) / spacing.timescale
    axes.axhspan(-limit, limit, color=BLUE, alpha=0.4, lw=1, zorder=3, label=f"limit ±{limit:.2f}")
    axes.stairs(high, seconds, baseline=low, fill=True, color=RED, lw=0.8, ec=RED)
    axes.set(title="Residual from a straight line, ticks", xlabel="seconds")
    axes.legend(loc="upper right")


def raster(axes: Axes, spacing: Spacing) -> None:
    """The share of each cell's intervals that are faults."""
    intervals = len(spacing.ticks) - 1
    per_cell = -(-intervals // (_RASTER_ROWS * _RASTER_COLUMNS))
    cells, row_frames = -(-intervals // per_cell), _RASTER_COLUMNS * per_cell
    rows = -(-cells // _RASTER_COLUMNS)
    shares = np.full((rows, _RASTER_COLUMNS), np.nan)
    shares.flat[:cells] = np.bincount(spacing.faults // per_cell, minlength=cells) / per_cell
    reds = colormaps["Reds"](np.linspace(0.55, 1, 16))  # even one fault gets a strong colour
    colours = ListedColormap(reds).with_extremes(under="#ececec")
    extent = (0.0, float(row_frames), float(rows * row_frames), 0.0)
    axes.imshow(shares, cmap=colours, vmin=1e-12, vmax=1, extent=extent)
    axes.set_yticks(np.arange(0, rows, -(-rows // 4)) * row_frames)
    axes.set(title="Holds and other faults, row by row", xlabel="frames into the row")


def gaps(axes: Axes, holds: Holds) -> None:
    axes.set_title("Gaps between holds")
    if not holds.gaps:
        return _nothing(axes, "fewer than two holds")
    sizes, counts = np.array(holds.gaps).T
    shares = np.bincount(np.minimum(sizes, _LONGEST_GAP), counts / counts.sum(), _LONGEST_GAP + 1)
    axes.vlines(shares.nonzero()[0], 0, shares[shares > 0], color=RED, lw=6)
    axes.set_xticks([1, 10, 20, _LONGEST_GAP], ["1", "10", "20", f"{_LONGEST_GAP}+"])
    axes.set(xlabel="intervals", xlim=(0, _LONGEST_GAP + 1), ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def autocorrelation(axes: Axes, holds: Holds) -> None:
    axes.set_title("Autocorrelation of holds")
    if (band := holds.null_band) is None:
        return _nothing(axes, "too few holds, or nothing but holds")
    values = holds.autocorrelation[1 : max(_LAGS, int(2.2 * (holds.period_frames or 0))) + 1]
    axes.axhspan(-band, band, color=GREY, alpha=0.3, lw=0, label="chance, 95%")
    axes.plot(range(1, len(values) + 1), values, color=RED)
    if period := holds.period_frames:
        axes.axvline(period, color=BLUE, ls="--", label=f"period {period:.1f}")
    axes.set_xlabel("lag, frames")
    axes.set_ylim(top=1.4 * axes.get_ylim()[1])
    axes.legend(loc="upper right", ncols=2, borderaxespad=0)


def delta(axes: Axes, curve: list[WindowStats]) -> None:
    spreads = ((w.size, w.delta, w.predicted) for w in curve)
    rows = [(size, d.sd, d.abs_p95, p3.sd) for size, d, p3 in spreads if d and p3]
    sizes, sd, p95, predicted = np.array(rows).reshape(-1, 4).T
    axes.plot(sizes, p95, ".-", color=RED, label="|δ| p95")
    axes.plot(sizes, sd, ".-", color=BLUE, label="sd")
    axes.plot(sizes, predicted, "--", color=BLUE, label="sd by P3")
    axes.set(title="Label offset δ", xlabel="window N", xticks=[3, 7, 13, 21, 31], ylim=(0, None))
    axes.legend(loc="upper right")


def usable(axes: Axes, curve: list[WindowStats]) -> None:
    sizes, shares = [w.size for w in curve], [w.usable_share for w in curve]
    axes.plot(sizes, shares, ".-", color=BLUE, clip_on=False)
    axes.set(title="Usable windows", xlabel="window N", xticks=[3, 7, 13, 21, 31], ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _group(result: AuditResult) -> str:
    return "uniform" if result.timing and result.timing.timing_class == "uniform" else "not uniform"


def _nothing(axes: Axes, reason: str) -> None:
    axes.text(0.5, 0.5, reason, ha="center", color=GREY, transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])
