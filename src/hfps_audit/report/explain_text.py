"""The terminal report of `explain` on one clip."""

from collections.abc import Iterable

from ..checks.evidence import Evidence
from ..checks.explanation import Explanation
from ..model.findings import check_of
from ..model.wording import percent
from ..timing.holds import Holds
from ..timing.slots import Counts
from .clip_text import write_heading
from .next_step import write_extraction
from .phrases import clock_step_text, figure, problem_text, yield_text
from .terminal import Page, sparkline

_BAR_CELLS = 30
_MOST_BARS = 7
_CHART_LAGS = 60


def write_explanation(page: Page, item: Explanation) -> None:
    result, holds = item.result, item.holds
    write_heading(page, result)
    page.line()
    if not holds:
        page.wrapped(problem_text(result.findings[0]), "  ")
        return
    page.wrapped(item.sentence, "  ", style="bold")
    _write_bars(page, "Interval, ticks", holds.durations)
    if step := clock_step_text(result):
        page.wrapped(f"Here {step}.", "  ")
    if holds.onset_frame is not None:
        _write_bars(page, "Interval, slots", holds.slots)
        _write_bars(page, f"Gap between holds (sd {figure(holds.gap_sd, 2)})", holds.gaps)
        _write_bars(page, "Holds in a row", holds.run_lengths)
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
    write_evidence(page, item.evidence)
    if result.motion:
        page.wrapped(result.motion.reason, "  ", (f"{'pictures':<15}", "bold"))
    for note in (finding for finding in result.findings if check_of(finding.id) == "Light"):
        page.wrapped(note.message, "  ", (f"{'light':<15}", "bold"))
    if result.supplies_frames and result.track_id is not None:
        page.line()
        write_extraction(page, result)


def write_evidence(page: Page, evidence: Iterable[Evidence]) -> None:
    for line in evidence:
        outcome = (f"{line.outcome:<15}", "dim" if line.outcome == "cannot tell" else "bold")
        page.wrapped(f"{line.hypothesis}: {line.message}", "  ", outcome)


def _write_rhythm(page: Page, holds: Holds) -> None:
    def fact(name: str, text: str) -> None:
        page.wrapped(text, f"  {name:<17}")

    fact("Onset", f"after frame {holds.onset_frame} ({holds.onset_seconds:.2f} s)")
    deciles = holds.held_share_by_decile
    shares = " ".join(f"{share:.0%}" for share in deciles)
    fact("Held by decile", f"{sparkline(deciles, max(deciles))}  {shares}")
    if holds.p_value is None:
        return
    shown = holds.autocorrelation[1 : _CHART_LAGS + 1]
    reach = max(*map(abs, shown), holds.null_band or 0)
    fact("Autocorrelation", sparkline((value + reach for value in shown), 2 * reach))
    first = ", ".join(f"{value:.2f}" for value in shown[:3])
    fact("", f"lags 1 to {len(shown)}, from {-reach:.2f} to {reach:.2f}; lags 1, 2, 3: {first}")
    fact(
        "Against chance",
        f"p = {holds.p_value:.4f}, 95% band ±{holds.null_band:.3f}, from {holds.null_draws:,} "
        f"shuffles of {holds.tested_intervals:,} intervals after frame {holds.tested_first_frame}",
    )
    if frames := holds.period_frames:
        fact("Period", f"{frames:.1f} frames, {holds.period_ms:.0f} ms, {holds.period_hz:.1f} Hz")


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
        figures = f" {percent(count / total):>6}  {count:,}"
        page.line(f"  {label:>15}  ", (bar.ljust(_BAR_CELLS), "cyan"), figures)
