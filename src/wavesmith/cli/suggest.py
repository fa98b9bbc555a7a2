"""`wavesmith suggest`."""

from pathlib import Path
from typing import Annotated

import typer

from wavesmith.cli.terminal import print_remarks, print_table

commands = typer.Typer()


@commands.command()
def suggest(
    model: Annotated[Path, typer.Argument(help="A model file.")],
    count: Annotated[int, typer.Option("-n", help="How many simulations.")] = 5,
) -> None:
    """Name the next simulations to run, and how much each should lower the error."""
    from wavesmith.surrogate.model_file import load_model
    from wavesmith.surrogate.suggestions import suggest as next_runs

    loaded = load_model(model)
    suggestions = next_runs(loaded, count)
    worst = suggestions[0].worst_error_before
    print(f"The worst expected mismatch is now {worst:.2e}. Simulate, in this order:")
    rows = [
        (
            *(f"{value:.6g}" for value in each.parameters.values()),
            *(f"{value:.2e}" for value in (each.error_here, each.worst_error_after, each.mean_error_after)),
        )
        for each in suggestions
    ]
    print_table([(*loaded.parameters, "error there", "worst after", "mean after"), *rows])
    at_floor = suggestions[-1].worst_error_after > 0.8 * worst
    remark = "These gain little. Where the runs' own noise sets the error, only better runs lower it."
    print_remarks([remark] if at_floor else [], loaded.synthetic)
