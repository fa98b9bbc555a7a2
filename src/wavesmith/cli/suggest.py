"""`wavesmith suggest`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith.cli.terminal import print_remarks, print_table


def suggest(
    model: Annotated[Path, typer.Argument(help="A model file.")],
    count: Annotated[int, typer.Option("-n", help="How many simulations.")] = 5,
) -> None:
    """Name the next simulations to run, and how much each should lower the error."""
    from wavesmith.surrogate.model_file import load_model
    from wavesmith.surrogate.suggestions import suggest as next_runs

    loaded = load_model(model)
    suggestions = next_runs(loaded, count)
    first, last = suggestions[0], suggestions[-1]
    print(
        f"The worst expected mismatch is now {first.worst_error_before:.2e}, and in amplitude "
        f"{first.worst_amplitude_error_before:.2e}. Simulate, in this order:"
    )
    columns = {
        "mismatch there": "error_here",
        "worst after": "worst_error_after",
        "mean after": "mean_error_after",
        "amplitude there": "amplitude_error_here",
        "its worst after": "worst_amplitude_error_after",
    }
    rows = [
        [f"{value:.6g}" for value in each.parameters.values()]
        + [f"{getattr(each, field):.2e}" for field in columns.values()]
        for each in suggestions
    ]
    print_table([(*loaded.parameters, *columns), *rows])
    before = first.worst_error_before + first.worst_amplitude_error_before**2 / 2
    at_floor = last.worst_error_after + last.worst_amplitude_error_after**2 / 2 > 0.8 * before
    remark = "These gain little. Where the runs' own noise sets the error, only better runs lower it."
    if loaded.too_poor:
        remark = "These gain little: the waveforms change faster than a few more runs can follow."
    print_remarks([*loaded.caveats, *[remark] * at_floor], loaded.synthetic)
