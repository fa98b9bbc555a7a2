"""How a method did on runs that took no part in its fit or its choices."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, RealArray
from wavesmith.waveform.modes import Mode, power


@dataclass(frozen=True, eq=False)
class HeldOut:
    names: tuple[str, ...]
    points: RealArray
    extrapolated: BoolArray  # the run lay outside the hull of the others
    mismatches: dict[Mode, RealArray]  # NaN where the mode vanishes
    residual_points: RealArray
    residuals: dict[Mode, ComplexArray]  # simulation less prediction, for a sample of the runs
    amplitude_errors: dict[Mode, RealArray] = field(default_factory=dict)  # laid out like `mismatches`

    def judged(self, mode: Mode) -> RealArray:
        """The mismatches of the interior runs, or of all where none is interior."""
        return self._interior(self.mismatches[mode])

    def medians(self, mode: Mode) -> tuple[float, float]:
        """The mismatch and the amplitude error of a typical interior run; NaN if all are silent."""
        mismatch, amplitude = (
            self._interior(each[mode]) for each in (self.mismatches, self.amplitude_errors)
        )
        return _or_nan(np.median, mismatch), _or_nan(np.median, amplitude)

    def worst(self, mode: Mode) -> tuple[float, float]:
        """Likewise, of all runs, those on the edge too."""
        mismatch, amplitude = (each[mode] for each in (self.mismatches, self.amplitude_errors))
        return _or_nan(np.nanmax, mismatch), _or_nan(np.nanmax, amplitude)

    def _interior(self, values: RealArray) -> RealArray:
        interior = np.isfinite(values) & ~self.extrapolated
        return values[interior if interior.any() else np.isfinite(values)]


def amplitude_error(predicted: ComplexArray, truth: ComplexArray) -> RealArray:
    """`| |predicted| / |truth| - 1 |`, in the norm over time. NaN where the truth is silent."""
    return np.abs(np.sqrt(power(predicted) / np.where(power(truth) > 0, power(truth), np.nan)) - 1)


def _or_nan(statistic: Callable[[RealArray], Any], values: RealArray) -> float:
    return float(statistic(values)) if np.isfinite(values).any() else np.nan
