"""The dataset's README, as a card for Hugging Face. It names no date, place or local path."""

import json
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from .. import __version__
from ..model.safe_text import shell_line
from ..model.wording import counted
from .card_merge import merge_readme
from .records import Pair

_SIZE_CATEGORIES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M")
_MOTION_EDGES_PX = (0, 4, 8, 16, 32, 64)


def card_text(
    earlier_text: str, stored: dict[str, Any], pairs: Sequence[Pair], audit: dict[str, Any]
) -> str:
    """`stored` is what settings.json holds, and `audit` what audit.json holds."""
    from jinja2 import Template  # `score` runs without it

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
    template = files(__package__).joinpath("card.md").read_text("utf-8")
    body = Template(template, trim_blocks=True).render(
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
