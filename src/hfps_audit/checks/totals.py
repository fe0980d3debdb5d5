"""A whole run: its results, its settings, and totals by timing class (the paper's Table 2)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from ..inputs.discovery import Input
from ..model.policy import Policy
from ..model.results import VERDICTS, AuditResult, TimingClass, Verdict, worst

if TYPE_CHECKING:
    from .explanation import Explanation


class Run(NamedTuple):
    results: Sequence[AuditResult]
    policy: Policy
    verdict: Verdict  # `error` where no clip was found
    verdicts: dict[Verdict, int]
    classes: dict[str, dict[str, Any]]  # the totals of each timing class, as in the JSON
    inputs: Sequence[Input] = ()  # one for each result
    paths: tuple[str, ...] = ()  # as typed, for commands that repeat the run
    explained: Sequence["Explanation"] = ()  # only for `explain`
    quiet: bool = False  # the text leaves out the clips that pass

    @property
    def uneven_clips(self) -> int:
        return sum(totals["clips"] for name, totals in self.classes.items() if name != "uniform")


def total_run(results: Sequence[AuditResult], policy: Policy, **more: Any) -> Run:
    found = [result.verdict for result in results]
    classes = {}
    for name in get_args(TimingClass):
        if members := [r for r in results if r.timing and r.timing.timing_class == name]:
            classes[name] = total_class(members)
    verdicts = {verdict: found.count(verdict) for verdict in VERDICTS}
    return Run(results, policy, worst(found, default="error"), verdicts, classes, **more)


def total_class(results: list[AuditResult]) -> dict[str, Any]:
    timings = [result.timing for result in results if result.timing]
    rates = [result.effective_fps for result in results if result.effective_fps]
    residuals = [timing.residual_ticks for timing in timings]
    intervals = sum(timing.intervals for timing in timings)
    return {
        "clips": len(results),
        "minutes": sum(result.footage_seconds for result in results) / 60,
        "frames": sum(result.frames or 0 for result in results),
        "effective_fps": (min(rates), max(rates)) if rates else None,
        "held_fraction": sum(timing.held_intervals for timing in timings) / max(intervals, 1),
        "residual_ticks": (min(residuals), max(residuals)),
        "windows": [
            {"size": same[0].size} | {k: sum(vars(w)[k] for w in same) for k in ("usable", "count")}
            for same in zip(*(result.windows for result in results), strict=True)
        ],
    }
