"""Runs one function over many clips, in path order. A bad clip gives a result and stops nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TypeVar, Unpack

from ..inputs.discovery import Input, Paths, discover
from ..model.errors import ClipError
from ..model.policy import Settings, make_policy, whole_number
from ..model.results import AuditResult
from ..model.urls import is_url
from ..parallel import cores, map_in_order
from .verdict import audit_source, error_result

T = TypeVar("T")

_REMOTE_THREADS = 16
_CLIPS_A_PROCESS = 100  # fewer are read sooner than a process starts


def audit_many(
    paths: Paths,
    *,
    exclude: str | Sequence[str] = (),
    jobs: int | None = 1,
    **settings: Unpack[Settings],
) -> list[AuditResult]:
    """Audit files, folders and URLs: one result for each clip, in path order.

    `jobs=None` uses every core when the batch is large enough to gain from it.
    """
    policy = make_policy({**settings, "exclude": exclude})
    jobs = None if jobs is None else whole_number("jobs", jobs)
    inputs = discover(paths, policy.exclude, policy.times)
    return list(map_clips(partial(audit_source, policy=policy), inputs, jobs, policy.decode))


def map_clips(
    work: Callable[[str], T], inputs: list[Input], jobs: int | None = 1, decodes: bool = False
) -> Iterator[T | AuditResult]:
    """`work(location)` for each input, or an `error` result where the clip cannot be read."""
    # Decoders and sockets let other threads run. Reading tables does not, so it takes processes.
    is_remote = any(is_url(item.location) for item in inputs)
    in_processes = not decodes and not is_remote
    workers = _REMOTE_THREADS if is_remote and not decodes else jobs or cores()
    workers = min(workers, len(inputs) // (_CLIPS_A_PROCESS if in_processes else 1))
    size = _CLIPS_A_PROCESS // 4 if in_processes and workers > 1 else 1
    chunks = (inputs[first : first + size] for first in range(0, len(inputs), size))
    return chain.from_iterable(map_in_order(partial(_attempt, work), chunks, workers, in_processes))


def _attempt(work: Callable[[str], T], items: list[Input]) -> list[T | AuditResult]:
    outcomes: list[T | AuditResult] = []
    for item in items:
        try:
            outcomes.append(
                error_result(item.path, item.error) if item.error else work(item.location)
            )
        except ClipError as error:
            outcomes.append(error_result(item.path, error))
    return outcomes
