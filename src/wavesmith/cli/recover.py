"""`wavesmith recover`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith.cli import options
from wavesmith.cli.terminal import NOT_CONVERGED, showing_progress


def recover(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(help="The model to recover with.")],
    catalog: Annotated[Path, typer.Argument(help="The simulations to inject.")],
    output: options.Folder,
    psd: options.Psd = None,
    mass_injected: Annotated[
        float, typer.Option(metavar="M", help="Detector-frame total mass, in solar masses.")
    ] = 250.0,
    snr: Annotated[float, typer.Option(help="The network's SNR, which sets the distance.")] = 15.0,
    injections: Annotated[int, typer.Option(help="At most this many runs, evenly spread.")] = 30,
    noise: Annotated[bool, typer.Option("--noise", help="Add seeded Gaussian noise.")] = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Rebuild the model without each injected run.")
    ] = False,
    mass: options.Mass = None,
    distance: options.Distance = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Inject a catalog's own waveforms, and see whether the model recovers them."""
    from wavesmith.cli.describe.result import print_summary
    from wavesmith.commands.recovery.campaign import recover as run_campaign

    with showing_progress():
        summary = run_campaign(model, catalog, output=output, **options.keywords(context))
    print_summary(summary, output)
    if summary["failed"] or not all(each["converged"] for each in summary["injections"]):
        raise typer.Exit(NOT_CONVERGED)
