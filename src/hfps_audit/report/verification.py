"""The reports of `verify`, in the audit's formats."""

import csv
import io
import json
from collections import Counter
from dataclasses import asdict
from html import escape

from .. import __version__
from ..evaluate.verify import Verification
from ..model.safe_text import inert_cell, printable
from ..model.wording import counted
from .github import workflow_commands
from .junit import junit_suite
from .markdown import markdown_table, plain
from .terminal import STYLES, Page

_MOST_ROWS = 500  # of a page or a job summary
_MOST_FILES = 40  # in a terminal


def write_verification(page: Page, result: Verification) -> None:
    label = f"{result.verdict.upper()}  "
    page.line((label, f"bold {STYLES[result.verdict]}"), (result.folder, "bold"))
    page.wrapped(_tally(result), " " * len(label))
    page.line()
    whole, *files = result.results
    if result.format and result.verdict == "pass":
        match = "can be read" if result.format == 1 else "matches its checksum"
        page.check("pass", "Files", f"each is there and {match}, and there are no strays")
        page.check("pass", "Rows", "their frames, times and δ hold together")
        page.check("pass", "Splits", "no recording or image is in two")
    for finding in whole.findings:
        is_pass = finding.id == "labels-centred" and result.verdict == "pass"
        page.check("pass" if is_pass else finding.severity, "Dataset", finding.message)
    for file in files[:_MOST_FILES]:
        for finding in file.findings:
            page.check(finding.severity, "File", f"{file.path}: {finding.message}")
    if files[_MOST_FILES:]:
        page.detail(f"and {len(files) - _MOST_FILES:,} more, which --format csv lists")
    if result.offset and result.offset.worst_pairs and whole.problems:
        rows = [
            [p.name, f"{p.offset_share:.1%}", f"{p.offset_px:.2f}"]
            if p.offset_px is not None
            else [p.name, p.kind, "-"]
            for p in result.offset.worst_pairs
        ]
        page.line()
        page.table([["Worst pairs", "Offset", "px"], *rows], labelled=True)
    if steps := dict.fromkeys(
        f.advice for each in result.results for f in each.problems if f.advice
    ):
        page.line()
    for advice in steps:
        page.wrapped(advice, "  ")


def render_verification(result: Verification, style: str) -> str:
    summary = _tally(result)
    found = [(each.path or "", finding) for each in result.results for finding in each.findings]
    if style == "github":
        return workflow_commands(result.results, summary)
    if style == "xml":
        return junit_suite(result.results, "summary", summary)
    if style == "json":
        record = {
            "schema": 1,
            "version": __version__,
            "verdict": result.verdict,
            "path": result.folder,
            "format": result.format,
            "pairs": result.pairs,
            "findings": [{"path": path, **vars(finding)} for path, finding in found],
            "offset": result.offset and asdict(result.offset),
            "triplets": result.triplets and asdict(result.triplets),
        }
        return json.dumps(record, indent=1) + "\n"
    rows = [["path", "verdict", "finding", "message"], [result.folder, result.verdict, "", summary]]
    rows += [[path, finding.severity, finding.id, finding.message] for path, finding in found]
    if style == "csv":
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(inert_cell, row) for row in rows)
        return text.getvalue()
    title = f"hfps-audit verify: {result.verdict.upper()}"
    rest = f"{len(rows) - _MOST_ROWS:,} more rows are left out." if len(rows) > _MOST_ROWS else ""
    if style == "md":
        return "\n".join([f"## {title}", "", *markdown_table(rows[:_MOST_ROWS]), plain(rest)])
    cells = (
        "".join(f"<td>{escape(printable(cell))}</td>" for cell in row) for row in rows[:_MOST_ROWS]
    )
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<link rel="icon" href="data:,">\n'
        "<style>body{font:15px system-ui;margin:1rem}td{padding:.3rem .6rem;vertical-align:top;"
        "overflow-wrap:anywhere;min-width:6rem}tr:first-child{font-weight:700}</style>\n"
        f"<h1>{title}</h1>\n<table>\n<tr>{'</tr><tr>'.join(cells)}</tr>\n</table>\n<p>{rest}</p>\n"
    )


def _tally(result: Verification) -> str:
    parts = [counted(result.pairs, "triplet" if result.triplets else "pair")]
    if result.format:
        parts.append(f"format {result.format}")
    if result.offset:
        parts.append(f"{result.offset.sampled:,} read, {result.offset.measured:,} measured")
    faults = Counter(f.id for each in result.results[1:] for f in each.problems)
    return ", ".join([*parts, *(f"{count:,} {name}" for name, count in faults.items())])
