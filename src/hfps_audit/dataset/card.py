"""The README and the audit that travel with a dataset. Neither says where anything lies."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .. import __version__
from ..checks.record import render_json
from ..checks.totals import total_run
from ..model.policy import PATH_SETTINGS, Policy, SourceSettings, shown_settings
from ..model.results import AuditResult
from ..model.safe_text import shell_line
from ..model.wording import counted
from .build.recipe import Recipe
from .build.store import Entry
from .records import AUDIT, TRAIN, Pair

_README = """\
# {title}

{count} from {clips}, made by hfps-audit {version}: {splits}.

    {command}

{method}

Timing audit of those clips: {verdicts}. A clip that fails gives only the frames that its faults do
not touch.{left_out}

| File | Contents |
|---|---|
| `SPLIT/{{{kinds}}}/NAME` | One file a pair in each folder, under one name. `sharp` is the label. |
| `SPLIT/metadata.jsonl` | The columns for Hugging Face |
| `manifest.csv` | Each pair's frames, true times, motion in pixels and checksums |
| `audit.json`, `settings.json` | The audit of every input, and what `synth` needs to add clips |

Load it in either way, and check it with `hfps-audit verify .`:

```python
import hfps_audit
pairs = hfps_audit.open_dataset(".", split="{split}")

import datasets
pairs = datasets.load_dataset("imagefolder", data_dir=".")
```
"""
_METHODS = {
    "triplets": "Every image is a real frame. `t_true` is the time of `sharp`, from "
    "`left` at 0 to `right` at 1.",
    "plain": "Each blur is the mean light of evenly spaced frames. No pixel is estimated.",
    "continuous": "Each blur is a gapless exposure centred on its label. Its moments between "
    "frames are estimated from optical flow; `sharp`, `left` and `right` are real frames.",
}


def readme(recipe: Recipe, entries: Sequence[Entry], pairs: Sequence[Pair]) -> str:
    kind = "triplets" if recipe.policy.stride else "continuous" if recipe.continuous else "plain"
    splits = dict(sorted(Counter(pair.split for pair in pairs).items()))
    faults = sum((Counter(entry.left_out) for entry in entries), Counter())
    left_out = ", ".join(f"{count:,} for {fault}" for fault, count in sorted(faults.items()))
    verdicts = sorted(Counter(entry.verdict for entry in entries).items())
    return _README.format(
        title="Interpolation triplets" if kind == "triplets" else "Blurred and sharp pairs",
        count=counted(len(pairs), "triplet" if kind == "triplets" else "pair"),
        clips=counted(len(entries), "clip"),
        version=__version__,
        splits=", ".join(f"{count:,} in `{name}`" for name, count in splits.items()) or "none",
        command=_command(recipe),
        method=_METHODS[kind] + " `flow` is an estimate, not ground truth." * recipe.flow,
        verdicts=", ".join(f"{count:,} {verdict}" for verdict, count in verdicts) or "none",
        left_out=f" Pairs left out: {left_out}." if left_out else "",
        kinds=",".join(pairs[0].files if pairs else ()),
        split=TRAIN if TRAIN in splits else next(iter(splits), TRAIN),
    )


def audit_json(out: str, results: Sequence[AuditResult], policy: Policy, kept: set[str]) -> str:
    """`kept` are the paths of clips from earlier runs, whose records are carried over."""
    earlier = {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(Path(out, AUDIT).read_bytes())
        earlier = {c["path"]: c for c in (*stored.get("earlier_clips", ()), *stored["clips"])}
    carried = [earlier[path] for path in sorted(kept & earlier.keys())]
    results = [replace(result, extract_command=None) for result in results]
    text = render_json(total_run(results, _portable(policy)), earlier_clips=carried)
    for folder in {os.path.dirname(shown_settings(policy)[name] or "") for name in PATH_SETTINGS}:
        if folder.strip("./"):  # findings name the original and the times file
            text = text.replace(json.dumps(f" {folder}{os.sep}")[1:-1], " ")
    return text


def _portable(policy: Policy) -> Policy:
    places = {name: place for name in PATH_SETTINGS if (place := shown_settings(policy)[name])}
    names = {name: os.path.basename(os.path.normpath(place)) for name, place in places.items()}
    return replace(policy, origins={}, **names)


def _command(recipe: Recipe) -> str:
    policy = vars(_portable(recipe.policy))
    settings = recipe.settings() | {name: policy[name] for name in SourceSettings.__annotations__}
    words = ["hfps-audit", "synth", "FOOTAGE", "--out", "DIR"]
    for name, value in settings.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, dict):
            words += [word for split, way in value.items() for word in (flag, f"{split}={way}")]
        elif isinstance(value, list) and value:
            words += [flag, ",".join(map(str, value))]
        elif value:
            words += [flag] if value is True else [flag, str(value).removesuffix(".0")]
    return shell_line(tuple(words))
