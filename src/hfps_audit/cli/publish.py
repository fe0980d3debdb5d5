"""Audits a batch and writes its reports. Each format is imported only when it is asked for."""

import os
from functools import partial
from importlib import import_module
from typing import Any

from ..checks.batch import map_clips
from ..checks.extraction import count_images
from ..checks.totals import Run, total_run
from ..checks.verdict import audit_source
from ..model.errors import SettingError, require_extra
from ..model.urls import redact
from ..output import make_folder, write_output
from ..report.phrases import NO_CLIPS
from .console import show, tell, with_progress
from .job import prepare

_REPORT_STYLES = ("json", "csv", "xml", "md", "html")
_RENDERERS = {  # the module, and its function of a run
    "json": ("..checks.record", "render_json"),
    "csv": ("..report.csv_report", "render_csv"),
    "xml": ("..report.junit", "render_junit"),
    "md": ("..report.markdown", "render_markdown"),
    "html": ("..report.html", "render_html"),
    "github": ("..report.github", "render_github"),
    "text": ("..report.text", "write_run"),
}
_EXPLAINING = _RENDERERS | {
    "json": ("..report.explain_text", "render_explanations"),
    "text": ("..report.explain_text", "write_explanations"),
}


def audit_and_report(
    style: str,
    reports: tuple[str, ...],
    plots: str | None,
    jobs: int | None,
    quiet: bool = False,
    frames_dir: str | None = None,
    explaining: bool = False,
    **settings: Any,
) -> Run:
    styles = {path: report_style(path) for path in reports}
    if plots is not None or "html" in styles.values():
        require_extra("plot", "drawing figures", "matplotlib", "jinja2")
    policy, inputs = prepare(outputs=reports, **settings)
    if plots is not None:
        make_folder(plots)
    if frames_dir is not None and len(inputs) > 1:
        raise SettingError("--frames-dir goes with exactly one clip")
    images = None if frames_dir is None else count_images(frames_dir)

    explained = []
    if explaining:
        from ..checks.explanation import explain_clips

        explained = [*with_progress(explain_clips(inputs, policy, jobs), len(inputs))]
        results = [item.result for item in explained]
    else:
        audit_one = partial(audit_source, policy=policy, images=images)
        results = [*with_progress(map_clips(audit_one, inputs, jobs, policy.decode), len(inputs))]
    typed = () if settings["files_from"] else tuple(map(redact, settings["paths"]))
    run = total_run(results, policy, inputs=inputs, paths=typed, explained=explained, quiet=quiet)

    def renderer(style: str) -> Any:
        module, name = (_EXPLAINING if explaining else _RENDERERS)[style]
        return getattr(import_module(module, __package__), name)

    for path, report in styles.items():
        write_output(path, renderer(report)(run))
    if plots is not None:
        from ..report.figures import write_figures

        if left_out := write_figures(plots, run):
            tell(f"{left_out:,} more uneven clips have no figure; name them to get one")
    if style != "text":
        if not results:
            tell(f"hfps-audit: {NO_CLIPS}")
        show(renderer(style)(run))
    elif not quiet or run.verdict != "pass":
        show(partial(renderer(style), run=run))
    return run


def report_style(path: str) -> str:
    style = os.path.splitext(path)[1].lower().lstrip(".")
    if style not in _REPORT_STYLES:
        raise SettingError(f"--report {path}: the name must end in .{', .'.join(_REPORT_STYLES)}")
    return style
