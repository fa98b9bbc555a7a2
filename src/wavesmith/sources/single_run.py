"""One simulation as a source of waveforms, for inference without a surrogate."""

from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.run import Run
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.model import WaveformFamily
from wavesmith.surrogate.prepare.alignment import condition
from wavesmith.surrogate.prepare.trust import lowest_trusted_mf, transform_for
from wavesmith.waveform.modes import Mode


@dataclass(frozen=True, eq=False)
class FixedModes:
    modes: dict[Mode, ComplexArray]  # one row each

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        return {mode: np.repeat(row, len(points), axis=0) for mode, row in self.modes.items()}

    def describe(self, mode: Mode) -> str:
        return "the simulation itself"


def source_of(run: Run) -> WaveformFamily:
    """The run's own modes after its junk, with the peak at t = 0."""
    training = condition(Catalog((run,), run.path), ())
    transform = transform_for(training)
    return WaveformFamily(
        space=ParameterSpace.around((), training.points, {}),
        transform=transform,
        dominant_mode=training.dominant,
        fitted_modes=tuple(sorted(training.modes)),
        waveforms=FixedModes(training.modes),
        lowest_trusted_mf=lowest_trusted_mf(training, transform, [run]),
        derived_names=(),
        derived_values=None,
        synthetic=run.synthetic,
    )
