"""What to do after an audit, with commands that are ready to paste."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from ..checks.totals import Run
from ..model.findings import check_of
from ..model.policy import SETTING_NAMES, Policy, SourceSettings, shown_settings
from ..model.results import AuditResult
from ..model.safe_text import inert_path
from ..model.wording import counted
from .phrases import VOUCHABLE
from .terminal import Page

_MOST_NAMED = 12


def write_next_step(page: Page, run: Run) -> None:
    """For one clip: extraction if it was asked about, else the main obstacle, else its frames."""
    (result,), policy = run.results, run.policy
    obstacles = [f for f in result.problems if check_of(f.id) != "Timing" or f.id == "rough-stamps"]
    obstacles.sort(key=lambda finding: check_of(finding.id) != "Source")
    if advice := next((finding.advice for finding in obstacles if finding.advice), None):
        page.wrapped(advice, "  ")
    if result.supplies_frames and any(check_of(f.id) == "Images" for f in result.findings):
        write_extraction(page, result)
    elif advice:
        write_trust_command(page, run)
    elif result.supplies_frames:
        path = inert_path(result.path or "")
        flags = [*_flags(policy, {*SourceSettings.__annotations__, "trust", "allow_even"})]
        usable = next((w.size for w in result.windows if w.usable and w.size > 1), None)
        size = usable or min(7, result.longest_window or 7)
        if size < 2:
            page.line("  No window is usable. See why:")
            page.command("hfps-audit", "explain", path, *flags)
        else:
            more = " (`explain` shows how to extract frames safely)" * bool(result.extract_command)
            page.wrapped(f"List the usable windows{more}:", "  ")
            page.command("hfps-audit", "windows", path, "--window", str(size), *flags)


def write_trust_command(page: Page, run: Run) -> None:
    """The same audit, with the pictures checked and only the unverified clips vouched for."""
    clips = [result.path or "" for result in run.results if _needs_vouching(result)]
    if not clips:
        return
    patterns = [re.sub(r"[*?[]", r"[\g<0>]", path) for path in clips]
    if len(clips) > _MOST_NAMED:
        patterns = [*dict.fromkeys(os.path.join(os.path.dirname(path), "*") for path in patterns)]
    policy = replace(run.policy, trust=(*run.policy.trust, *patterns), decode=True)
    paths = run.paths if 0 < len(run.paths) <= max(3, len(clips)) else clips
    which = "it" if len(run.results) == 1 else "those that you know"
    page.wrapped(f"To vouch for {which}, and check the pictures:", "  ")
    page.command("hfps-audit", *map(inert_path, paths), *_flags(policy, SETTING_NAMES))


def write_extraction(page: Page, result: AuditResult) -> None:
    if result.motion and result.motion.damaged_frames:
        page.wrapped("Extractors may skip damaged frames, so make pairs with `synth`.", "  ")
    elif result.extract_command and result.frames:
        page.line(f"  Extract frames only this way, and expect {counted(result.frames, 'file')}:")
        page.command("mkdir", "-p", os.path.dirname(result.extract_command[-1]))
        page.command(*result.extract_command)
        if result.timing and result.timing.held_intervals:
            page.wrapped("Seeking by frame index is unsafe in this clip: read it in order.", "  ")
    elif result.track_id is not None:
        page.wrapped("ffmpeg misreads this edit list, so make pairs with `synth`.", "  ")


def _needs_vouching(result: AuditResult) -> bool:
    objections = {finding.id for finding in result.problems if check_of(finding.id) == "Source"}
    return bool(objections) and objections <= VOUCHABLE


def _flags(policy: Policy, names: Collection[str]) -> Iterator[str]:
    """What another command needs in order to see the clips as this audit did."""
    for name, value in shown_settings(policy).items():
        flag = name.replace("_", "-")
        if name not in names or value is None or (value is False and name not in policy.origins):
            continue
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
            continue
        for each in value if isinstance(value, tuple) else (value,):
            yield from (f"--{flag}", f"{each:.12g}" if isinstance(each, float) else str(each))
