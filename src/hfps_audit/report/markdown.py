"""The Markdown report, sized for a CI job summary."""

import re
from collections.abc import Sequence

from ..checks.totals import Run
from ..model.results import VERDICTS
from ..model.safe_text import printable
from .phrases import class_table, policy_text, rate_text, tally_text

_MOST_ROWS = 500  # GitHub drops a summary of over 1 MiB
# Punctuation that starts markup, a mention, an emoji, maths or an automatic link.
_ACTIVE = re.compile(r"[\\`*_\[\]|~#!$@:]|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render_markdown(run: Run) -> str:
    lines = [f"## hfps-audit: {run.verdict.upper()}", "", plain(tally_text(run)), ""]
    lines += [f"Policy: {plain(policy_text(run.policy))}", ""]
    if run.classes:
        lines += markdown_table(class_table(run.classes, run.policy.window))
    worst_first = sorted(run.results, key=lambda result: -VERDICTS.index(result.verdict))
    rows = []
    for result in worst_first[:_MOST_ROWS]:
        rate = rate_text(result) if result.timing else ""
        why = "; ".join(finding.message for finding in result.problems)
        rows.append([result.verdict.upper(), result.path or "", rate, why])
    if rows:
        lines += markdown_table([["Verdict", "Clip", "Rate", "Why"], *rows])
    if len(worst_first) > _MOST_ROWS:
        lines += [f"{len(worst_first) - _MOST_ROWS:,} better clips are left out.", ""]
    return "\n".join(lines)


def markdown_table(rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [f"| {' | '.join(map(plain, row))} |" for row in rows]
    return [lines[0], "|---" * len(rows[0]) + "|", *lines[1:], ""]


def plain(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
