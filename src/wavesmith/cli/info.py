"""`wavesmith info`."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def info(path: Annotated[Path, typer.Argument(help="A run, catalog, model or result.")]) -> None:
    """Show what a run, catalog, model or result holds."""
    from wavesmith.catalog.opening import is_catalog, open_catalog, open_run
    from wavesmith.cli.describe_runs import print_catalog, print_run

    if is_catalog(path):
        print_catalog(open_catalog(path))
    else:
        print_run(open_run(path))
