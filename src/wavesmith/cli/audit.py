"""`wavesmith audit`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith._util.errors import InputError
from wavesmith._util.storage import check_output_folder
from wavesmith.cli import options
from wavesmith.cli.terminal import SYNTHETIC_NOTICE, print_remarks, print_table, showing_progress

_MOST_ON_SCREEN = 25
_CHECKPOINT_NAME = "waldo-checkpoint.pt"


def audit(
    context: typer.Context,
    catalog: Annotated[Path, typer.Argument(help="A catalog, or one run.")],
    output: options.Folder,
    method: Annotated[str, typer.Option(help="auto, or waldo for the published U-Net.")] = "auto",
    reference: Annotated[
        Path | None, typer.Option(help="An established catalog to judge the runs against.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=LOW:HIGH", help="Search this range only. May be repeated."),
    ] = None,
    quantile: Annotated[
        float | None, typer.Option(help="waldo: flag mismatches above it. [default: 0.99]")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help="waldo: [default: 500 on a GPU, else a few minutes' worth]")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(help="waldo: [default: 1]")] = None,
    folds: Annotated[
        int | None, typer.Option(help="waldo: also cross-validate the loss in this many folds.")
    ] = None,
    retrain: Annotated[
        bool, typer.Option("--retrain", help="waldo: train again without the flagged runs.")
    ] = False,
    noise_test: Annotated[
        bool, typer.Option("--noise-test", help="waldo: measure how much noise it flags.")
    ] = False,
    checkpoint: Annotated[
        Path | None,
        typer.Option(help=f"waldo: save and resume training here. [default: OUTPUT/{_CHECKPOINT_NAME}]"),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="waldo: [default: 0]")] = None,
) -> None:
    """Find faulty runs: which mode, when, and what is wrong."""
    from wavesmith.auditing.catalog_audit import audit as run_audit
    from wavesmith.report.audit import write_audit
    from wavesmith.waveform.modes import label

    check_output_folder(output, "audit")
    given = options.keywords(context)
    given["where"] = dict(map(_range, where or []))
    if method == "waldo":
        given.setdefault("checkpoint", output / _CHECKPOINT_NAME)
    with showing_progress():
        findings = run_audit(catalog, **given)
        page = write_audit(findings, output)
    if findings.synthetic:
        print(SYNTHETIC_NOTICE)
    print(f"{findings.summary}.")
    if findings:
        rows = [
            (each.run, label(each.mode) if each.mode else "all", each.kind, f"{each.score:.1f}", each.message)
            for each in findings[:_MOST_ON_SCREEN]
        ]
        print_table([("run", "mode", "kind", "score", ""), *rows])
    if len(findings) > _MOST_ON_SCREEN:
        print(f"  and {len(findings) - _MOST_ON_SCREEN} more")
    print_remarks(findings.notes, synthetic=False)  # that was said first
    print(f"Report: {page}")


def _range(text: str) -> tuple[str, tuple[float, float]]:
    name, _, limits = text.partition("=")
    try:
        lowest, highest = limits.split(":")
        return name.strip(), (float(lowest or "-inf"), float(highest or "inf"))
    except ValueError as error:
        raise InputError(f"--where {text}: is not a range. Write it like mass_ratio=1.5:4.") from error
