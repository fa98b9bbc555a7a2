"""A page's figures, for Python."""

from matplotlib.figure import Figure

from wavesmith.inference.result import Result
from wavesmith.inference.weighing.outcome import Weighing
from wavesmith.report import inference, weighing


def figures(outcome: Result | Weighing) -> dict[str, Figure]:
    return inference.figures(outcome) if isinstance(outcome, Result) else weighing.figures(outcome)
