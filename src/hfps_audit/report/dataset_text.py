"""The terminal report of `synth`."""

from __future__ import annotations

from ..dataset.build.cost import Cost
from ..dataset.build.summary import Summary
from ..model.wording import counted
from .phrases import figure
from .terminal import Page


def cost_line(cost: Cost, is_triplets: bool, is_counted: bool) -> str:
    """Without a number asked for, the pairs that get left out are not replaced."""
    size = f"{cost.gigabytes:,.{0 if cost.gigabytes >= 10 else 2}f} GB"
    amount, unit = next(
        (cost.seconds / length, unit)
        for length, unit in ((3600, "hour"), (60, "minute"), (1, "second"))
        if cost.seconds >= 2 * length or length == 1
    )
    pairs = counted(cost.pairs, "triplet" if is_triplets else "pair")
    most = "" if is_counted or not cost.pairs else "up to "
    return f"To make: {most}{pairs}, {size}, in about {counted(max(round(amount), 1), unit)}\n"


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
