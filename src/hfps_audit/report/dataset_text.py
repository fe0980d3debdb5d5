"""The terminal report of `synth`."""

import numpy as np

from ..dataset.build.cost import Cost
from ..dataset.build.summary import Summary
from ..model.wording import counted
from .phrases import figure
from .terminal import Page

_UNITS = ((3600, "hour"), (60, "minute"), (1, "second"))


def cost_line(cost: Cost, is_triplets: bool) -> str:
    gigabytes = np.format_float_positional(cost.gigabytes, 2, fractional=False, trim="-")
    seconds = max(cost.seconds, 1)
    length, unit = next(each for each in _UNITS if seconds >= 2 * each[0] or each[0] == 1)
    pairs = counted(cost.pairs, "triplet" if is_triplets else "pair")
    return f"To make: about {pairs}, {gigabytes} GB, {counted(round(seconds / length), unit)}\n"


def write_summary(page: Page, summary: Summary, is_triplets: bool) -> None:
    rows = [["Window", "Pairs", "Motion, px", "Blur PSNR, dB", "Left+right PSNR, dB"]]
    for size in summary.sizes:
        figures = (
            figure(size.motion_px, 1),
            figure(size.blur_psnr_db, 2),
            figure(size.blend_psnr_db, 2),
        )
        rows.append([str(size.size), f"{size.pairs:,}", *figures])
    if is_triplets:
        rows[0][:2] = "Stride", "Triplets"
        rows = [row[:3] + row[4:] for row in rows]
    page.table(rows)
