"""The terminal report of `explain`."""

from __future__ import annotations

from ..checks.explanation import Explanation
from ..checks.totals import Run
from ..model.wording import counted, percent
from ..timing.holds import Holds, Pooled
from ..timing.slots import Counts
from .clip_text import write_heading
from .phrases import figure, policy_text, problem_text, yield_text
from .terminal import Page, sparkline

_BAR_CELLS = 30
_MOST_BARS = 7
_CHART_LAGS = 60


def write_explanations(page: Page, run: Run, explained: list[Explanation]) -> None:
    for item in explained:
        write_heading(page, item.result)
        page.line()
        if item.holds:
            _write_clip(page, item, item.holds)
        else:
            page.wrapped(problem_text(item.result.findings[0]), "  ")
        page.line()
    if run.pooled:
        _write_pooled(page, run.pooled)
    page.wrapped(policy_text(run.policy), ("Policy: ", "dim"), style="dim")


def _write_clip(page: Page, item: Explanation, holds: Holds) -> None:
    page.wrapped(item.sentence, "  ", style="bold")
    _write_bars(page, "Interval, ticks", holds.durations)
    if holds.onset_frame is not None:
        _write_placement(page, holds)
        page.line()
        _write_rhythm(page, holds)
    if holds.pattern != "rounding":
        rows = [["Window", "Usable", "δ sd", "P3", "|δ| median", "P3", "|δ| p95", "P3"]]
        for window in item.windows:
            row = [str(window.size), yield_text(window.usable, window.count)]
            for name in ("sd", "abs_median", "abs_p95"):
                row += [figure(getattr(x, name, None)) for x in (window.delta, window.predicted)]
            rows.append(row)
        page.line()
        page.table(rows)
        page.line("  ", ("P3 is what holds would give if they fell independently.", "dim"))
    page.line()
    for line in item.evidence:
        outcome = (f"{line.outcome:<13}", "dim" if line.outcome == "cannot tell" else "bold")
        page.wrapped(f"{line.hypothesis}: {line.message}", "  ", outcome)
    if motion := item.result.motion:
        page.wrapped(motion.reason, "  ", (f"{'pictures':<13}", "bold"))


def _write_placement(page: Page, holds: Holds | Pooled) -> None:
    _write_bars(page, "Interval, slots", holds.slots)
    _write_bars(page, f"Gap between holds (sd {figure(holds.gap_sd, 2)})", holds.gaps)
    _write_bars(page, "Holds in a row", holds.run_lengths)


def _write_rhythm(page: Page, holds: Holds) -> None:
    def fact(name: str, text: str) -> None:
        page.wrapped(text, f"  {name:<17}")

    fact("Onset", f"after frame {holds.onset_frame} ({holds.onset_seconds:.2f} s)")
    deciles = holds.held_share_by_decile
    fact(
        "Held by decile",
        f"{sparkline(deciles, max(deciles))}  {' '.join(f'{d:.0%}' for d in deciles)}",
    )
    if holds.p_value is None:
        return
    shown = holds.autocorrelation[1 : _CHART_LAGS + 1]
    reach = max(*map(abs, shown), holds.null_band or 0)
    fact("Autocorrelation", sparkline((value + reach for value in shown), 2 * reach))
    fact("", f"lags 1 to {len(shown)}, from {-reach:.2f} to {reach:.2f}; {_first_lags(holds)}")
    fact(
        "Against chance",
        f"p = {holds.p_value:.4f}, 95% band ±{holds.null_band:.3f}, from {holds.null_draws:,} "
        f"shuffles of {holds.tested_intervals:,} intervals after frame {holds.tested_first_frame}",
    )
    period = "none"
    if holds.period_frames:
        period = (
            f"{holds.period_frames:.1f} frames, {holds.period_ms:.0f} ms, {holds.period_hz:.1f} Hz"
        )
    fact("Period", period)


def _write_pooled(page: Page, pooled: Pooled) -> None:
    kinds = ", ".join(f"{count:,} {name}" for name, count in pooled.patterns.items())
    page.wrapped(kinds, ("POOLED  ", "bold"))
    if pooled.clips:
        clips = counted(pooled.clips, "clip")
        text = f"{percent(pooled.held_fraction)} of intervals are held in {clips} with holds"
        if pooled.period_frames:
            text += f"; median period {pooled.period_frames:.1f} frames"
        if pooled.autocorrelation:
            text += f"; median autocorrelation at {_first_lags(pooled)}"
        page.wrapped(text, " " * 8)
        _write_placement(page, pooled)
    page.line()


def _first_lags(holds: Holds | Pooled) -> str:
    return "lags 1, 2, 3: " + ", ".join(f"{value:.2f}" for value in holds.autocorrelation[1:4])


def _write_bars(page: Page, title: str, pairs: Counts) -> None:
    """The commonest values get a bar each, and the others share one."""
    if not pairs:
        return
    total = sum(count for _, count in pairs)
    ranked = sorted(pairs, key=lambda pair: -pair[1])
    own = _MOST_BARS if len(pairs) <= _MOST_BARS else _MOST_BARS - 1
    bars = [(f"{value:,}", count) for value, count in sorted(ranked[:own])]
    if rest := ranked[own:]:
        bars.append((f"other, to {max(rest)[0]:,}", sum(count for _, count in rest)))
    page.line()
    page.line("  ", (title, "bold"))
    for label, count in bars:
        bar = "■" * -(-_BAR_CELLS * count // total)
        page.line(
            f"  {label:>15}  ",
            (f"{bar:<{_BAR_CELLS}}", "cyan"),
            f" {percent(count / total):>6}  {count:,}",
        )
