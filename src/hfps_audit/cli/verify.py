"""`hfps-audit verify`."""

import click

from . import options
from .console import EXIT_CODES, progress_bar, show

_EPILOG = """\b
Examples:
  hfps-audit verify pairs --report pairs.xml
  hfps-audit verify GOPRO_Large
  hfps-audit verify --blur train/input --sharp train/target
"""


@click.command("verify", epilog=_EPILOG, **options.COMMAND)
@click.argument("folder", required=False, metavar="[DIR]")
@click.option("--blur", metavar="DIR", help="The blurred images, or their folders' name in DIR.")
@click.option("--sharp", metavar="DIR", help="Their labels, likewise.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Measure about N pairs.")
@click.option("--seed", type=int, default=0, metavar="N", help="The seed of the sample (0).")
@options.output_format("text", "json", "csv", "github", default="text")
@options.report
@options.threads
@click.option("--quiet", "-q", is_flag=True, help="Print nothing on a pass.")
def command(
    folder: str | None,
    blur: str | None,
    sharp: str | None,
    sample: int | None,
    seed: int,
    style: str,
    reports: tuple[str, ...],
    jobs: int | None,
    quiet: bool,
) -> int:
    """Check a dataset's files, splits and label offsets.

    A folder that synth made is checked against its manifest. Anyone else's pairs or triplets
    are measured from their pixels (video extra). The exit codes are those of the audit.
    """
    from ..dataset.records import AUDIT, MANIFEST, README, SETTINGS
    from ..evaluate.verify import verify
    from ..output import check_destination, write_output
    from ..report.verification import render_verification, write_verification
    from .publish import report_style

    styles = {path: report_style(path) for path in reports}
    for path in reports:
        check_destination(
            path, (f"{folder}/{name}" for name in (AUDIT, MANIFEST, README, SETTINGS))
        )
    with progress_bar("files") as progress:
        result = verify(
            folder, blur=blur, sharp=sharp, sample=sample, seed=seed, jobs=jobs, progress=progress
        )
    for path, report in styles.items():
        sheet = _contact_sheet(folder, blur, sharp, jobs) if report == "html" else ""
        write_output(path, render_verification(result, report) + sheet)
    if style != "text":
        show(render_verification(result, style))
    elif not quiet or result.verdict != "pass":
        show(lambda page: write_verification(page, result))
    return EXIT_CODES[result.verdict]


def _contact_sheet(
    folder: str | None, blur: str | None, sharp: str | None, jobs: int | None
) -> str:
    from html import escape

    from ..dataset.reader import open_dataset
    from ..model.errors import Error, require_extra
    from ..model.safe_text import printable
    from ..parallel import cores

    try:
        require_extra("video", "the contact sheet", "cv2", "jinja2")
        from ..report.contact_sheet import contact_sheet

        return contact_sheet(open_dataset(folder, blur=blur, sharp=sharp), jobs or cores())
    except Error as error:  # the page still gives the verdict
        return f"<p>{escape(printable(str(error)))}</p>\n"
