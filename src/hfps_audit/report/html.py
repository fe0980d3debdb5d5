"""The HTML report: one page that loads nothing."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from .. import __version__
from ..checks.take_evidence import weigh_takes
from ..checks.takes import compare_takes
from ..checks.totals import Run
from ..model.results import VERDICTS
from ..model.safe_text import printable
from ..model.wording import percent
from .explain_text import conclusion
from .phrases import chapter_labels, class_table, figure, policy_text, tally_text

_MOST_ROWS = 2000


def render_page(name: str, **values: Any) -> str:
    """One of this package's templates. Every text in it is escaped and made printable."""
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,  # not Markup
    )
    template = files(__package__).joinpath(name).read_text("utf-8")
    return environment.from_string(template).render(values)


def render_html(run: Run) -> str:
    from .figures import clip_charts, overview_charts, svg_images  # `verify` has no matplotlib

    details = [(item, svg_images(charts)) for item, charts in clip_charts(run)]
    chosen = [item for item, _ in details]
    takes = compare_takes(run.results)
    worst_first = sorted(takes.takes, key=lambda take: -VERDICTS.index(take.result.verdict))
    return render_page(
        "page.html",
        version=__version__,
        run=run,
        tally=tally_text(run),
        policy=policy_text(run.policy),
        classes=class_table(run.classes, run.policy.window),
        overview=svg_images(overview_charts(run)),
        rows=worst_first[:_MOST_ROWS],
        chapters=chapter_labels(run.results),
        conclusion=conclusion(takes),
        evidence=weigh_takes(takes, run.explained or chosen),
        details=details,
        anchors={item.result.path: number for number, item in enumerate(chosen, 1)},
        without_figures=run.uneven_clips - len(chosen),
        ranks=VERDICTS,
        percent=percent,
        figure=figure,
    )
