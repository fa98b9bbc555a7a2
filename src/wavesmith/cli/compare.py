"""`wavesmith compare`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith.cli import options
from wavesmith.cli.terminal import showing_progress


def compare(
    context: typer.Context,
    catalog: Annotated[Path, typer.Argument(help="A folder of runs, or its catalog.csv.")],
    output: options.Folder,
    networks: Annotated[
        bool, typer.Option("--networks", help="Add the two neural networks. Slow without a GPU.")
    ] = False,
    no_sweeps: Annotated[
        bool, typer.Option("--no-sweeps", help="Skip the sweeps, and the networks' folds.")
    ] = False,
    epochs: Annotated[int | None, typer.Option(help="networks: [default: 500]")] = None,
    seed: options.Seed = 0,
    modes: options.Modes = None,
    window: options.Window = None,
    keep: options.Keep = None,
    exclude: options.Exclude = None,
    parameters: options.Parameters = None,
    radius: options.Radius = None,
) -> None:
    """Put the methods side by side, cross-validated and on a test set."""
    from wavesmith.cli.describe.result import print_summary
    from wavesmith.commands.compare import compare as run_study

    given = options.keywords(context)
    with showing_progress():
        study = run_study(catalog, output=output, sweeps=not given.pop("no_sweeps", False), **given)
    print_summary(study.summary, output)
