"""The README and the audit that travel with a dataset. Neither says where anything lies."""

from __future__ import annotations

import json
import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..checks.record import render_json
from ..checks.totals import total_run
from ..model.policy import PATH_SETTINGS, Policy, SourceSettings, shown_settings
from ..model.results import AuditResult
from ..model.safe_text import shell_line
from ..model.wording import counted
from .build.recipe import Recipe
from .build.store import Entry
from .card_merge import merge_readme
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
_SIZE_CATEGORIES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M")
_MOTION_EDGES_PX = (0, 4, 8, 16, 32, 64)


def card_text(
    earlier_text: str, stored: dict[str, Any], pairs: Sequence[Pair], audit: dict[str, Any]
) -> str:
    """`stored` is what settings.json holds, and `audit` what audit.json holds."""
    from jinja2 import Template

    clips, splits = list(stored["clips"].values()), sorted({pair.split for pair in pairs})
    is_triplets = bool(stored["settings"].get("stride"))
    data_files = [{"split": name.replace("-", "_"), "path": f"{name}/**"} for name in splits]
    metadata = {
        "task_categories": ["image-to-image"],
        "tags": ["frame-interpolation" if is_triplets else "deblurring", "hfps-audit"],
        "size_categories": [_SIZE_CATEGORIES[bisect_right((1e3, 1e4, 1e5, 1e6), len(pairs))]],
        "configs": [{"config_name": "default", "data_files": data_files}],
    }
    motions_px = sorted(pair.motion_px for pair in pairs if pair.motion_px is not None)
    source = files(__package__).joinpath("card.md").read_text("utf-8")
    body = Template(source, trim_blocks=True).render(
        {"counted": counted, "np": np, "version": __version__, "settings": stored["settings"]},
        noun="triplet" if is_triplets else "pair",
        pairs=pairs,
        clips=clips,
        audit=audit,
        splits=splits,
        command=_synth_command(stored),
        properties=_properties(pairs, audit),
        motions_px=motions_px,
        bands=Counter(map(motion_band, motions_px)),
        offsets=np.array([p.t_true - 0.5 if p.delta is None else p.delta for p in pairs]),
        left_out=sum((Counter(clip["left_out"]) for clip in clips), Counter()),
    )
    return merge_readme(earlier_text, {k: json.dumps(v) for k, v in metadata.items()}, body)


def motion_band(motion_px: float) -> str:
    edge = max(bisect_right(_MOTION_EDGES_PX, motion_px), 1)
    low, *high = _MOTION_EDGES_PX[edge - 1 : edge + 1]
    return f"{low} to {high[0]}" if high else f"{low} or more"


def _synth_command(stored: dict[str, Any]) -> str:
    words = ["hfps-audit", "synth", "FOOTAGE", "--out", "DIR"]
    flags = stored["settings"] | stored.get("options", {})
    for name, value in (flags | {"reject": "FILE" if stored.get("rejected") else None}).items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, dict):
            words += [word for split, way in value.items() for word in (flag, f"{split}={way}")]
        elif isinstance(value, list | tuple):
            items = value if name in ("trust", "exclude") else [",".join(map(str, value))]
            words += [word for item in items if item for word in (flag, item)]
        elif isinstance(value, bool):
            words += [flag] * value
        elif value is not None and (value or name not in ("start", "seed")):
            words += [flag, value if isinstance(value, str) else str(value).removesuffix(".0")]
    return shell_line(tuple(words))


def _properties(pairs: Sequence[Pair], audit: dict[str, Any]) -> dict[str, Counter[str]]:
    """The pairs that have each value. Format 2 has sizes and rates only in the audit."""
    clips = {clip["path"]: clip for clip in (*audit.get("earlier_clips", ()), *audit["clips"])}
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        clip = clips.get(pair.path, {})
        source = clip.get("source") or {}
        device = " ".join(filter(None, (source.get("make"), source.get("model"))))
        width, height = pair.width or source.get("width"), pair.height or source.get("height")
        fps = pair.capture_fps or clip.get("capture_fps") or clip.get("nominal_fps")
        exposure_ms = fps and pair.window and float(f"{1000 * pair.window / fps:.3g}")
        for name, value in {
            "Device": re.sub(r"[^\w ,.+()-]", "?", device[:60]) or "not named",  # a stranger's tag
            "Size": width and f"{width}×{height}",
            "Transfer curve": f"{pair.transfer}, {pair.bits}-bit" if pair.bits else pair.transfer,
            "Capture rate": fps and f"{fps:,.0f} fps",
            "Frames in a blur": pair.window and str(pair.window),
            "Exposure time": exposure_ms and f"{exposure_ms:g} ms",
            "Stride": pair.stride and str(pair.stride),
        }.items():
            if value:
                values[name][value] += 1
    return values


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
