"""`wavesmith weigh`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith.cli import options
from wavesmith.cli.terminal import NOT_CONVERGED, showing_progress


def weigh(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(help="A model, or a catalog to audit and build one from.")],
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
    parameters: options.Parameters = None,
    rival: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An approximant or a model, beside IMRPhenomXPHM. Repeatable."),
    ] = None,
    events: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Weigh and rank the events of this table.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    no_report: options.NoReport = False,
) -> None:
    """Say whether an event is your model's source, or ordinary black holes."""
    from wavesmith.cli.describe.result import print_summary
    from wavesmith.commands.weighing.command import weigh as run_weighing

    with showing_progress():
        outcome = run_weighing(model, output=output, **options.inference_keywords(context))
    summary = outcome if isinstance(outcome, dict) else outcome.summary
    print_summary(summary, output)
    if summary.get("failed") or not all(each["converged"] for each in summary.get("events", [summary])):
        raise typer.Exit(NOT_CONVERGED)
