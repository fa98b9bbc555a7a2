"""`wavesmith demo`."""

from pathlib import Path

import typer

from wavesmith.cli import options
from wavesmith.cli.terminal import NOT_CONVERGED, showing_progress


def demo(output: options.Folder = Path("wavesmith-demo")) -> None:
    """Run the whole chain on generated data, offline."""
    from wavesmith.cli.describe.model import print_model
    from wavesmith.cli.describe.result import print_summary
    from wavesmith.commands.demo import INJECTED_RUN, WEIGHED_SAMPLES, run_demo

    with showing_progress():
        model, result, weighing, truth = run_demo(output)
    print_model(model, output / "model.h5")
    print()
    print_summary(result.summary, output)
    injected = ", ".join(
        f"{name} {truth[name]:.4g}" for name in ("omega", "total_mass", "luminosity_distance")
    )
    print(f"The signal was run {INJECTED_RUN}, which the model has not seen: {injected}.")
    print()
    print_summary(weighing.summary, output / "weighing")
    print(f"To keep the demo short, each side has {WEIGHED_SAMPLES} effective samples, not 5000.")
    print(f"Open {output / 'report.html'} and {output / 'weighing' / 'report.html'}")
    if not (result.converged and weighing.converged):
        raise typer.Exit(NOT_CONVERGED)
