"""`wavesmith build`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith.cli import options
from wavesmith.cli.terminal import showing_progress


def build(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL.h5", help="The model file to write.")
    ],
    catalog: Annotated[Path | None, typer.Argument(help="A folder of runs, or its catalog.csv.")] = None,
    method: Annotated[str, typer.Option(help="auto, svd, eim, autoencoder or mlp.")] = "auto",
    modes: options.Modes = None,
    window: options.Window = None,
    keep: options.Keep = None,
    exclude: options.Exclude = None,
    parameters: options.Parameters = None,
    periodic: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PERIOD", help="A periodic parameter. [default: found from the runs]"),
    ] = None,
    radius: options.Radius = None,
    approximant: Annotated[
        str | None,
        typer.Option(help="Instead of a catalog, a black-hole model of LAL, such as IMRPhenomTHM."),
    ] = None,
    mass_ratio: Annotated[
        options.Range, typer.Option(metavar="LO HI", help="approximant: [default: 1 4]")
    ] = None,
    spin: Annotated[
        options.Range,
        typer.Option(metavar="LO HI", help="approximant: both holes' aligned spin. [default: -0.7 0.7]"),
    ] = None,
    basis_size: Annotated[int | None, typer.Option(help="svd, eim: [default: 10]")] = None,
    latent_size: Annotated[int | None, typer.Option(help="autoencoder: [default: 2]")] = None,
    filters: Annotated[
        int | None, typer.Option(help="autoencoder: in its first layer. [default: 16]")
    ] = None,
    extra_layers: Annotated[int | None, typer.Option(help="mlp: further layers of 64. [default: 1]")] = None,
    epochs: Annotated[int | None, typer.Option(help="networks: [default: 500]")] = None,
    batch_size: Annotated[int | None, typer.Option(help="networks: [default: 16]")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="networks: [default: 0.001]")] = None,
    adam_betas: Annotated[
        options.Range, typer.Option(metavar="B1 B2", help="networks: [default: 0.5 0.999]")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="networks: [default: 0]")] = None,
) -> None:
    """Audit a catalog, fit a surrogate to it, and measure the fit on runs left out."""
    from wavesmith._util.storage import MODEL_SIGNATURE, check_replaceable
    from wavesmith.cli.describe.model import print_model
    from wavesmith.commands.build import build as build_model

    check_replaceable(output, MODEL_SIGNATURE)
    with showing_progress():
        model = build_model(catalog, **options.keywords(context))
        model.save(output)
    print_model(model, output)
