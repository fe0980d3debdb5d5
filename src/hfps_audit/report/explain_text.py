"""The reports of `explain`: one clip in full, or several takes compared."""

import os
from collections.abc import Iterable, Sequence

from ..checks.evidence import Evidence
from ..checks.explanation import Explanation
from ..checks.record import clip_record, render_json, window_record
from ..checks.take_evidence import weigh_takes
from ..checks.takes import Comparison, Take, compare_takes
from ..checks.totals import Run, total_class
from ..model.findings import check_of
from ..model.wording import counted, percent
from ..timing.holds import Holds, pool
from ..timing.slots import Counts
from .next_step import write_extraction
from .phrases import chapter_labels, class_table, clock_step_text, figure, problem_text, yield_text
from .terminal import Page, sparkline
from .text import write_heading, write_policy, write_run

_UNITS = {"rate": "{} fps", "day": "day {}"}
_MOST_VALUES = 4
_BAR_CELLS = 30
_MOST_BARS = 7
_CHART_LAGS = 60


def write_explanations(page: Page, run: Run) -> None:
    if not run.results:
        return write_run(page, run)
    if len(run.results) == 1:
        _write_clip(page, run.explained[0])
    else:
        _write_takes(page, compare_takes(run.results), run.explained)
    page.line()
    write_policy(page, run.policy)


def render_explanations(run: Run) -> str:
    """The audit's JSON, with holds and evidence for each clip and for all together."""
    clips, pooled = [], None
    for item in run.explained:
        windows = [*map(window_record, item.windows)]
        own = item.holds and {"sentence": item.sentence, **vars(item.holds), "windows": windows}
        evidence = [*map(vars, item.evidence)]
        clips.append(clip_record(item.result) | {"holds": own, "evidence": evidence})
    if len(holds := [item.holds for item in run.explained if item.holds]) > 1:
        takes = compare_takes(run.results)
        pooled = pool(holds) | {"groups": takes.groups, "separated_by": takes.separated_by}
        pooled["evidence"] = [*map(vars, weigh_takes(takes, run.explained))]
    return render_json(run, clips, pooled=pooled)


def conclusion(takes: Comparison) -> str:
    """What parts the uneven takes from the even ones, and how little that may rest on."""
    uneven, even = takes.recordings("uneven"), takes.recordings("even")
    if not uneven or not even:
        state = f"{counted(uneven or even, 'take')}, and none is {'even' if uneven else 'uneven'}"
        return f"There is nothing to compare: {state if uneven or even else 'no take counts'}."
    basis = f"This rests on {uneven:,} uneven and {counted(even, 'even take')}"
    if not takes.separated_by:
        return f"Nothing parts the uneven takes: not model, codec, size, rate or day. {basis}."

    def values(name: str, side: str) -> str:
        found = sorted({group[name] for group in takes.groups if group[side]})
        shown = [_UNITS.get(name, "{}").format(value) for value in found[:_MOST_VALUES]]
        return ", ".join(shown + ["and more"] * (len(found) > _MOST_VALUES))

    parts = (f"{n} ({values(n, 'uneven')} against {values(n, 'even')})" for n in takes.separated_by)
    alike = " These takes cannot tell those apart." * (len(takes.separated_by) > 1)
    return (
        f"The uneven takes differ from the even ones in {' and in '.join(parts)}.{alike} "
        f"{basis}, and shows no cause."
    )


def _write_takes(page: Page, takes: Comparison, explained: Sequence[Explanation]) -> None:
    read = [take for take in takes.takes if take.result.timing]
    paths = [take.result.path or "" for take in takes.takes]
    folder = os.path.dirname(os.path.commonprefix(paths))  # noqa: RUF071 (URLs too)
    names = {path: path.removeprefix(folder and f"{folder}/") for path in paths}
    rows = [["Take", "Device", "Codec", "Size", "fps", "Day", "Length", "Held", "Onset"]]
    rows += [[names[take.result.path or ""], *_cells(take)] for take in read]
    page.table(rows, labelled=4)

    notes: dict[str, list[str]] = {}
    chapters = chapter_labels([take.result for take in read])
    for take in takes.takes:
        texts = ["Flickering light" for f in take.result.findings if check_of(f.id) == "Light"]
        if not take.result.timing:
            texts.append(f"Not read ({take.result.findings[0].message})")
        elif not take.side:
            texts.append("Not compared, as the times are unverified")
        if label := chapters.get(take.result.path or ""):
            texts.append(f"Chapters of {label.rpartition(' ')[2]}")
        for text in texts:
            notes.setdefault(text, []).append(names[take.result.path or ""])
    for text, where in notes.items():
        page.wrapped(f"{text}: {', '.join(where)}", "  ")

    page.line()
    page.wrapped(conclusion(takes), "  ", style="bold")
    sides = {s: total_class(found) for s in ("even", "uneven") if (found := takes.results(s))}
    if sides:
        page.line()
        page.table([*zip(*class_table(sides), strict=True)], labelled=1)
    if holds := [item.holds for item in takes.uneven_among(explained) if item.holds]:
        pooled = pool(holds)
        text = ", ".join(f"{count:,} {name}" for name, count in pooled["patterns"].items())
        if period := pooled["period_frames"]:
            text += f"; median period {period:.1f} frames"
        page.line()
        page.wrapped(text, "  Uneven takes: ")
        _write_evidence(page, weigh_takes(takes, explained))


def _cells(take: Take) -> list[str]:
    timing = take.result.timing
    assert timing
    return [
        *("-" if value is None else str(value) for value in take.settings.values()),
        f"{take.result.footage_seconds:.1f} s",
        percent(timing.held_fraction),
        "-" if timing.onset_seconds is None else f"{timing.onset_seconds:.1f} s",
    ]


def _write_clip(page: Page, item: Explanation) -> None:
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
    _write_evidence(page, item.evidence)
    if result.motion:
        page.wrapped(result.motion.reason, "  ", (f"{'pictures':<15}", "bold"))
    for note in (finding for finding in result.findings if check_of(finding.id) == "Light"):
        page.wrapped(note.message, "  ", (f"{'light':<15}", "bold"))
    if result.supplies_frames and result.track_id is not None:
        page.line()
        write_extraction(page, result)


def _write_evidence(page: Page, evidence: Iterable[Evidence]) -> None:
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
