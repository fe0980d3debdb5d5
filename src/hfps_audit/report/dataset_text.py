"""The terminal report of `synth`."""

from __future__ import annotations

from ..dataset.build.summary import Summary
from .phrases import figure
from .terminal import Page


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
