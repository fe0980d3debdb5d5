"""Audits a batch and writes its reports. Each format is imported only when it is asked for."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Any

from ..checks.batch import map_clips
from ..checks.extraction import count_images
from ..checks.record import render_json
from ..checks.totals import Run, total_run
from ..checks.verdict import audit_source
from ..model.errors import SettingError, require_extra
from ..model.urls import redact
from ..output import make_folder, write_output
from .console import show, tell, with_progress
from .job import prepare

if TYPE_CHECKING:
    from ..checks.explanation import Explanation

_REPORT_STYLES = ("json", "csv", "xml", "md", "html")


def audit_and_report(
    settings: dict[str, Any],
    reports: tuple[str, ...],
    plots: str | None,
    jobs: int | None,
    frames_dir: str | None = None,
    explaining: bool = False,
) -> tuple[Run, list[Explanation]]:
    styles = {path: report_style(path) for path in reports}
    has_figures = plots is not None or "html" in styles.values()
    if has_figures:
        require_extra("plot", "drawing figures", "matplotlib", "jinja2")
    job = prepare(outputs=reports, **settings)
    if plots is not None:
        make_folder(plots)
    if frames_dir is not None and len(job.inputs) > 1:
        raise SettingError("--frames-dir goes with exactly one clip")
    images = None if frames_dir is None else count_images(frames_dir)
    policy, inputs = job.policy, job.inputs

    explained: list[Explanation] = []
    if explaining:
        from ..checks.explanation import explain_clips

        explained = list(
            with_progress(explain_clips(inputs, policy, jobs, has_figures), len(inputs))
        )
        results = [item.result for item in explained]
    else:
        audit_one = partial(audit_source, policy=policy, images=images)
        results = list(
            with_progress(map_clips(audit_one, inputs, jobs, policy.decode), len(inputs))
        )
        if has_figures:
            from ..checks.explanation import explain_worst

            explained = explain_worst(inputs, results, policy)
    typed = () if settings["files_from"] else tuple(map(redact, settings["paths"]))
    run = total_run(results, policy)._replace(paths=typed)

    for path, style in styles.items():
        write_output(
            path, _render(run, style, explained if explaining or style == "html" else None)
        )
    if plots is not None:
        from ..report.figures import write_figures

        if left_out := write_figures(plots, run, explained):
            tell(f"{left_out:,} more uneven clips have no figure; name them to get one")
    return run, explained


def print_run(
    run: Run, style: str, quiet: bool = False, explained: list[Explanation] | None = None
) -> None:
    """A reader that leaves early changes nothing: the exit code still gives the verdict."""
    if style != "text":
        if not run.results:
            from ..report.phrases import tally_text

            tell(f"hfps-audit: {tally_text(run)}")
        show(_render(run, style, explained))
    elif explained:
        from ..report.takes_text import write_explanations

        show(lambda page: write_explanations(page, run, explained))
    else:
        from ..report.text import write_run

        show(lambda page: write_run(page, run, quiet))


def report_style(path: str) -> str:
    style = os.path.splitext(path)[1].lower().lstrip(".")
    if style not in _REPORT_STYLES:
        raise SettingError(f"--report {path}: the name must end in .{', .'.join(_REPORT_STYLES)}")
    return style


def _render(run: Run, style: str, explained: list[Explanation] | None) -> str:
    if style == "html":
        from ..report.html import render_html

        return render_html(run, explained or [])
    if style == "json" and explained is not None:
        from ..report.explain_json import render_explain_json

        return render_explain_json(run, explained)
    if style == "csv":
        from ..report.csv_report import render_csv as render
    elif style == "xml":
        from ..report.junit import render_junit as render
    elif style == "md":
        from ..report.markdown import render_markdown as render
    elif style == "github":
        from ..report.github import render_github as render
    else:
        return render_json(run)
    return render(run)
