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
    event: Annotated[
        str | None, typer.Option(metavar="NAME", help="Fetch this event's time and strain from GWOSC.")
    ] = None,
    time: Annotated[float | None, typer.Option(metavar="GPS", help="The trigger, to within 2 s.")] = None,
    strain: Annotated[
        list[str] | None,
        typer.Option(
            metavar="H1=FILE", help="A detector's strain. Repeat it for more detectors, or more files of one."
        ),
    ] = None,
    psd: options.Psd = None,
    detectors: Annotated[
        str | None, typer.Option(metavar="H1,L1", help="Use only these. [default: all that have data]")
    ] = None,
    mass: options.Mass = None,
    distance: options.Distance = None,
    prior: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=LO[,HI[,SHAPE]]",
            help="One value fixes it. SHAPE is uniform, log-uniform or another in the manual. Repeatable.",
        ),
    ] = None,
    f_min: Annotated[
        float | None, typer.Option(metavar="HZ", help="[default: as low as PSDs and model allow]")
    ] = None,
    f_max: Annotated[float | None, typer.Option(metavar="HZ", help="[default: up to 1024]")] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="S", help="[default: enough for the signal]")
    ] = None,
    f_ref: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="Where an approximant's spins are stated. [default: 20]"),
    ] = None,
    seed: options.Seed = 0,
    samples: Annotated[int, typer.Option(help="Effective samples to draw.")] = 5000,
    like: Annotated[
        Path | None, typer.Option(metavar="RESULT", help="Reuse its data, PSDs, band and shared priors.")
    ] = None,
    off_source: Annotated[
        int, typer.Option(metavar="N", help="Also analyse N stretches without the event.")
    ] = 0,
    parameters: options.Parameters = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html.")] = False,
) -> None:
    """Say whether the data hold a signal, and measure its parameters and its Bayes factor."""
    from wavesmith.cli.describe.result import print_summary
    from wavesmith.commands.infer import infer as run_inference

    given = options.keywords(context)
    priors = options.named_values("--prior", given.pop("prior", None), "omega=0.85,0.92") or {}
    given |= {
        "strain": options.named_file_lists("--strain", strain),
        "detectors": None if detectors is None else detectors.split(","),
        "priors": {name: options.parsed_names(text) for name, text in priors.items()},
        "report": not given.pop("no_report", False),
    }
    with showing_progress():
        result = run_inference(model, output=output, **given)
    print_summary(result.summary, output)
    # These verdicts stand whatever the posterior is, and say themselves that it means little.
    if not result.converged and result.verdict not in ("glitch", "poor-fit"):
        raise typer.Exit(NOT_CONVERGED)
