"""`hfps-audit export`."""

from __future__ import annotations

import click

from . import options
from .console import progress_bar, tell


@click.command(
    "export",
    epilog="Example: hfps-audit export pairs --layout gopro --out gopro",
    **options.COMMAND,
)
@click.argument("folder", metavar="DIR")
@click.option(
    "--layout",
    required=True,
    type=click.Choice(["gopro", "vimeo90k"]),
    help="Whose loaders will read it.",
)
@click.option("--out", required=True, metavar="DIR", help="A new folder.")
def command(folder: str, layout: str, out: str) -> int:
    """Arrange a dataset for GoPro-style or Vimeo90K loaders."""
    from ..dataset.export import export
    from ..model.wording import counted

    with progress_bar("pairs") as progress:
        pairs = export(folder, out, layout, progress)
    tell(f"{counted(pairs, 'pair')} in {out}")
    return 0
