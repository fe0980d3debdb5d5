"""The audit that travels with a dataset. It does not say where anything lies."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..checks.record import render_json
from ..checks.totals import total_run
from ..model.policy import PATH_SETTINGS, shown_settings
from ..model.results import AuditResult
from .build.recipe import Recipe
from .records import AUDIT


def audit_json(out: str, results: Sequence[AuditResult], recipe: Recipe, kept: set[str]) -> str:
    """`kept` are the paths of clips from earlier runs, whose records are carried over."""
    earlier = {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(Path(out, AUDIT).read_bytes())
        earlier = {c["path"]: c for c in (*stored.get("earlier_clips", ()), *stored["clips"])}
    carried = [earlier[path] for path in sorted(earlier.keys() & kept)]
    results = [replace(result, extract_command=None) for result in results]
    results.sort(key=lambda result: result.path or "")
    text = render_json(total_run(results, recipe.portable_policy), earlier_clips=carried)
    for folder in {
        os.path.dirname(shown_settings(recipe.policy)[name] or "") for name in PATH_SETTINGS
    }:
        if folder.strip("./"):  # findings name the original and the times file
            text = text.replace(json.dumps(f" {folder}{os.sep}")[1:-1], " ")
    return text
