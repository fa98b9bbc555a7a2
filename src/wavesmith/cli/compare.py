"""`wavesmith compare`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith.cli import options
from wavesmith.cli.terminal import showing_progress

commands = typer.Typer()


@commands.command()
def compare(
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

    with showing_progress():
        study = run_study(
            catalog,
            networks=networks,
            sweeps=not no_sweeps,
            epochs=epochs,
            seed=seed,
            modes=options.parsed_modes(modes),
            window=window,
            keep=keep or (),
            exclude=exclude or (),
            parameters=options.parsed_names(parameters),
            radius=options.parsed_radius(radius),
            output=output,
        )
    print_summary(study.summary, output)
