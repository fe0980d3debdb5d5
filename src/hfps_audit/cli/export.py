"""`hfps-audit export`."""

import click

from . import options
from .console import progress_bar, tell

_LAYOUTS = click.Choice(["gopro", "vimeo90k"])


@options.command("export", "pairs --layout gopro --out gopro")
@click.argument("folder", metavar="DIR")
@click.option("--layout", required=True, type=_LAYOUTS, help="Whose loaders will read it.")
@click.option("--out", required=True, metavar="DIR", help="A new folder.")
@click.option("--link", is_flag=True, help="Hard links, not copies: an edit changes both folders.")
def command(folder: str, layout: str, out: str, link: bool) -> int:
    """Arrange a dataset for GoPro-style or Vimeo90K loaders."""
    from ..dataset.export import MOST_T_ERROR, export, is_off_centre
    from ..dataset.records import read_manifest
    from ..model.wording import counted

    with progress_bar("pairs") as progress:
        pairs = export(folder, out, layout, progress, link=link)
    tell(f"{counted(pairs, 'pair')} in {out}")
    if layout == "vimeo90k" and (count := sum(map(is_off_centre, read_manifest(folder)))):
        tell(
            f"{count:,} with t over {MOST_T_ERROR} from 0.5 are left out of the standard lists, "
            "and listed with their true t in tri_*list_t_true.txt"
        )
    return 0
