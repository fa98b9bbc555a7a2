"""`wavesmith infer`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith.cli import options
from wavesmith.cli.terminal import NOT_CONVERGED, showing_progress


def infer(
    context: typer.Context,
    model: Annotated[
        Path,
        typer.Argument(
            help="A model; a catalog or run, to use it directly; or an approximant: IMRPhenomXPHM."
        ),
    ],
    output: options.Folder,
    event: options.Event = None,
    time: options.Time = None,
    strain: options.Strain = None,
    psd: options.Psd = None,
    detectors: options.Detectors = None,
    mass: options.Mass = None,
    distance: options.Distance = None,
    prior: options.Prior = None,
    f_min: options.FMin = None,
    f_max: options.FMax = None,
    duration: options.Duration = None,
    f_ref: options.FRef = None,
    seed: options.Seed = 0,
    samples: options.Samples = 5000,
    like: options.Like = None,
    off_source: Annotated[
        int, typer.Option(metavar="N", help="Also analyse N stretches without the event.")
    ] = 0,
    parameters: options.Parameters = None,
    no_report: options.NoReport = False,
) -> None:
    """Say whether the data hold a signal, and measure its parameters and its Bayes factor."""
    from wavesmith.cli.describe.result import print_summary
    from wavesmith.commands.infer import infer as run_inference

    with showing_progress():
        result = run_inference(model, output=output, **options.inference_keywords(context))
    print_summary(result.summary, output)
    # These verdicts stand whatever the posterior is, and say themselves that it means little.
    if not result.converged and result.verdict not in ("glitch", "poor-fit"):
        raise typer.Exit(NOT_CONVERGED)
