"""`wavesmith info`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith._util.storage import SUMMARY_NAME
from wavesmith.cli.terminal import print_remarks


def info(
    path: Annotated[Path, typer.Argument(help="A run, catalog, model or result.")],
    other: Annotated[Path | None, typer.Argument(help="A second result, to weigh the first against.")] = None,
) -> None:
    """Show what a run, catalog, model or result holds, or the Bayes factor between two results."""
    if other is not None:
        _print_bayes_factor(path, other)
    elif path.name == SUMMARY_NAME or (path / SUMMARY_NAME).is_file():
        _print_result(path.parent if path.name == SUMMARY_NAME else path)
    else:
        _print_waveforms(path)


def _print_bayes_factor(first: Path, second: Path) -> None:
    from wavesmith.inference.result import load_result
    from wavesmith.inference.weighing.comparison import bayes_factor
    from wavesmith.report.conclusions import inference_notes, verdict_sentence

    results = load_result(first), load_result(second)
    comparison = bayes_factor(*results, names=(str(first), str(second)))
    notes = []
    for folder, result in zip((first, second), results, strict=True):
        print(f"{folder}: {verdict_sentence(result.summary)}")
        print(f"{folder}: ln B = {result.log_bayes_factor:.2f} against noise")
        notes += [f"{folder}: {note}" for note in inference_notes(result.summary)]
    print(f"ln B of {first} over {second} = {comparison.log_bayes_factor:.2f} +/- {comparison.error:.2f}")
    print_remarks([*comparison.remarks, *notes], any(result.synthetic for result in results))


def _print_result(folder: Path) -> None:
    from wavesmith.cli.describe.result import print_summary
    from wavesmith.inference.result import load_result, read_summary

    summary = read_summary(folder)
    if summary["kind"] == "weighing":
        from wavesmith.inference.weighing.outcome import load_weighing

        load_weighing(folder)  # which checks that both sides are whole
    print_summary(load_result(folder).summary if summary["kind"] == "inference" else summary, folder)


def _print_waveforms(path: Path) -> None:
    from wavesmith.surrogate.model_file import is_model, load_model

    if is_model(path):
        from wavesmith.cli.describe.model import print_model

        print_model(load_model(path), path)
        return
    from wavesmith.catalog.opening import is_catalog, open_catalog, open_run
    from wavesmith.cli.describe.runs import print_catalog, print_run

    if is_catalog(path):
        print_catalog(open_catalog(path))
    else:
        print_run(open_run(path))
