"""Which charts a run gets, and their rendering as SVG for the page or PNG for `--plots`."""

import io
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..checks.explanation import MOST_FIGURES, Explanation, worst_clips
from ..checks.totals import Run
from ..model.safe_text import file_stem
from ..output import write_output
from . import panels

Charts = dict[str, Callable[[Axes], None]]  # by description

_WIDTH_INCHES, _HEIGHT_INCHES = 3.9, 2.5
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 8,
    "legend.edgecolor": "none",
    "font.sans-serif": ["DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "hfps-audit",  # the same run gives the same bytes
}


def overview_charts(run: Run) -> Charts:
    charts = (panels.rates, panels.durations) if run.classes else ()
    return {draw.__name__: partial(draw, run=run) for draw in charts}


def clip_charts(item: Explanation) -> Charts:
    if not (item.series and item.holds and (timing := item.result.timing)):
        return {}
    return {
        "residual with its limit": partial(panels.residual, series=item.series, timing=timing),
        "hold raster": partial(panels.raster, series=item.series),
        "gaps between holds": partial(panels.gaps, holds=item.holds),
        "autocorrelation": partial(panels.autocorrelation, holds=item.holds),
        "label offset against window size": partial(panels.delta, curve=item.curve),
        "yield against window size": partial(panels.usable, curve=item.curve),
    }


def featured(run: Run) -> tuple[list[Explanation], int]:
    """The clips that get charts, and how many more uneven ones do not."""
    drawable = [item for item in run.explained if item.series]
    chosen = [drawable[at] for at in worst_clips([item.result for item in drawable])[:MOST_FIGURES]]
    return chosen, len(worst_clips(run.results)) - len(chosen)


def render_charts(charts: list[Callable[[Axes], None]], image_format: str) -> bytes:
    """Fixed margins, because automatic layout would double the time."""
    columns = min(len(charts), 3)
    rows = -(-len(charts) // columns)
    with matplotlib.rc_context(_STYLE):
        figure = Figure((columns * _WIDTH_INCHES, rows * _HEIGHT_INCHES))
        for at, draw in enumerate(charts):
            row, column = divmod(at, columns)
            left, bottom = (column + 0.16) / columns, (rows - row - 0.82) / rows
            axes = figure.add_axes((left, bottom, 0.8 / columns, 0.7 / rows))
            axes.locator_params(nbins=4)
            axes.xaxis.set_label_coords(0.5, -0.15)
            draw(axes)
        image = io.BytesIO()
        figure.savefig(image, format=image_format, dpi=120, metadata={"Date": None})
    return image.getvalue()


def write_figures(folder: str, run: Run) -> int:
    """Write PNG files, and return how many uneven clips were left without one."""
    images = {name: [chart] for name, chart in overview_charts(run).items()}
    chosen, left_out = featured(run)
    for rank, item in enumerate(chosen, 1):
        images[f"{rank:02d}-{file_stem(item.result.path or '')}"] = list(clip_charts(item).values())
    for name, charts in images.items():
        write_output(os.path.join(folder, f"{name}.png"), render_charts(charts, "png"))
    return left_out
