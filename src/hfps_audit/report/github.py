"""GitHub Actions workflow commands: one annotation for each clip that does not pass."""

from collections.abc import Sequence

from ..checks.totals import Run
from ..model.results import AuditResult
from ..model.safe_text import printable
from .phrases import policy_text, problem_text, tally_text


def render_github(run: Run) -> str:
    return workflow_commands(run.results, f"{tally_text(run)}. Policy: {policy_text(run.policy)}")


def workflow_commands(results: Sequence[AuditResult], summary: str) -> str:
    lines = []
    for result in results:
        if problems := result.problems:
            path = result.path or ""
            where = f"file={_property(path)},title=hfps-audit {result.verdict}"
            message = "%0A".join(_data(problem_text(finding)) for finding in problems)
            lines.append(f"::error {where}::{_data(path)}: {message}")
    lines.append(f"::{'notice' if results else 'error'} title=hfps-audit::{_data(summary)}")
    return "\n".join(lines) + "\n"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
