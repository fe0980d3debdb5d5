"""Which charts a run gets, and their rendering as SVG for the page or PNG for `--plots`."""

import io
import os
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..checks.batch import map_clips
from ..checks.examine import Examined, examine
from ..checks.explanation import Explanation, explain_examined
from ..checks.totals import Run
from ..checks.verdict import window_stats
from ..model.safe_text import file_stem
from ..output import write_output
from . import panels

Charts = dict[str, Callable[[Axes], None]]  # by description

MOST_FIGURES = 24
_CURVE_SIZES = range(3, 32, 2)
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
    "image.aspect": "auto",
    "image.interpolation": "none",
    "font.sans-serif": ["DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "hfps-audit",  # the same run gives the same bytes
}


def overview_charts(run: Run) -> Charts:
    charts = (panels.rates, panels.durations) if run.classes else ()
    return {draw.__name__: partial(draw, run=run) for draw in charts}


def clip_charts(run: Run) -> Iterator[tuple[Explanation, Charts]]:
    """The most held clips, read again one at a time. Their pictures are not decoded twice."""
    shares = {
        at: result.timing.held_fraction
        for at, result in enumerate(run.results)
        if result.timing and result.timing.timing_class != "uniform"
    }
    for at in sorted(shares, key=lambda at: -shares[at])[:MOST_FIGURES]:
        read = partial(examine, policy=run.policy, evidence=True, motion=run.results[at].motion)
        (again,) = map_clips(read, [run.inputs[at]])
        if not isinstance(again, Examined):
            continue  # the file has changed since
        item = explain_examined(again, run.results[at])
        assert item.holds
        curve = [window_stats(again, size) for size in _CURVE_SIZES]
        charts: Charts = {
            "residual with its limit": partial(panels.residual, spacing=again.spacing),
            "hold raster": partial(panels.raster, spacing=again.spacing),
            "gaps between holds": partial(panels.gaps, holds=item.holds),
            "autocorrelation": partial(panels.autocorrelation, holds=item.holds),
            "label offset against window size": partial(panels.delta, curve=curve),
            "yield against window size": partial(panels.usable, curve=curve),
        }
        yield item, charts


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


def svg_images(charts: Charts) -> dict[str, str]:
    return {name: b64encode(render_charts([draw], "svg")).decode() for name, draw in charts.items()}


def write_figures(folder: str, run: Run) -> int:
    """Write PNG files, and return how many uneven clips were left without one."""
    for name, chart in overview_charts(run).items():
        write_output(os.path.join(folder, f"{name}.png"), render_charts([chart], "png"))
    rank = 0
    for rank, (item, charts) in enumerate(clip_charts(run), 1):
        name = f"{rank:02d}-{file_stem(item.result.path or '')}.png"
        write_output(os.path.join(folder, name), render_charts([*charts.values()], "png"))
    return run.uneven_clips - rank
