"""What every command does first: settle the settings, find the clips, and check the outputs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..inputs.config import read_file_list, resolve_settings
from ..inputs.discovery import Input, discover
from ..model.errors import SettingError
from ..model.policy import Policy
from ..output import check_destination


class Job(NamedTuple):
    policy: Policy
    inputs: list[Input]


def prepare(
    paths: Iterable[str],
    outputs: Iterable[str | None],
    files_from: str | None = None,
    config: str | None = None,
    **flags: Any,
) -> Job:
    policy, config = resolve_settings(flags, config)
    named = list(paths)
    if not named and not files_from:
        raise SettingError("name a clip or a folder; --help has examples")
    named += read_file_list(files_from) if files_from else []
    found = discover(named, policy.exclude, policy.times)
    sources = [*(item.location for item in found), policy.original, files_from, config]
    if policy.times:
        from ..inputs.times.location import times_location

        sources += [times_location(policy.times, item.location) for item in found]
    for output in outputs:
        if output is not None:
            check_destination(output, filter(None, sources))
    return Job(policy, found)
