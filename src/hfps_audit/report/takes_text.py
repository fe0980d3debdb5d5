"""The reports of `explain`: one clip in full, or several takes compared."""

import os
from collections.abc import Sequence

from ..checks.explanation import Explanation
from ..checks.record import clip_record, render_json, window_record
from ..checks.take_evidence import weigh_takes
from ..checks.takes import Comparison, Take, compare_takes
from ..checks.totals import Run, total_class
from ..model.findings import check_of
from ..model.wording import counted, percent
from ..timing.holds import pool
from .explain_text import write_evidence, write_explanation
from .phrases import chapter_labels, class_table, policy_text
from .terminal import Page
from .text import write_run

_UNITS = {"rate": "{} fps", "day": "day {}"}
_MOST_VALUES = 4


def write_explanations(page: Page, run: Run) -> None:
    if not run.results:
        return write_run(page, run)
    if len(run.results) == 1:
        write_explanation(page, run.explained[0])
    else:
        _write_takes(page, compare_takes(run.results), run.explained)
    page.line()
    page.wrapped(policy_text(run.policy, says_parity=False), ("  Policy: ", "dim"), style="dim")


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
        write_evidence(page, weigh_takes(takes, explained))


def _cells(take: Take) -> list[str]:
    timing = take.result.timing
    assert timing
    return [
        *("-" if value is None else str(value) for value in take.settings.values()),
        f"{take.result.footage_seconds:.1f} s",
        percent(timing.held_fraction),
        "-" if timing.onset_seconds is None else f"{timing.onset_seconds:.1f} s",
    ]
