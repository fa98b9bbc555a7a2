"""How a method did on runs that took no part in its fit or its choices, and whether that allows its use.

A signal of SNR `rho` tells a waveform from one at mismatch `m` once `2 m rho^2` passes 1 (Lindblom, Owen and
Brown, arXiv:0809.3844), or the number of parameters. A typical mismatch of 0.03, or 15% in amplitude, is thus
seen in any signal that can be detected.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, RealArray
from wavesmith.catalog.collection import abridged
from wavesmith.waveform.modes import Mode, power

_POOR_MISMATCH, _POOR_AMPLITUDE = 0.03, 0.15


@dataclass(frozen=True, eq=False)
class HeldOut:
    names: tuple[str, ...]
    points: RealArray  # (run, parameter)
    extrapolated: BoolArray  # the run lay outside the hull of the others
    mismatches: dict[Mode, RealArray]  # (run,); NaN where the mode vanishes
    residual_points: RealArray
    residuals: dict[Mode, ComplexArray]  # simulation less prediction at `residual_points`: (point, time)
    amplitude_errors: dict[Mode, RealArray]  # laid out like `mismatches`

    def judged(self, mode: Mode) -> RealArray:
        """The mismatches of the interior runs, or of all where none is interior."""
        return self._interior(self.mismatches[mode])

    def medians(self, mode: Mode) -> tuple[float, float]:
        """The mismatch and the amplitude error of a typical interior run; NaN if all are silent."""
        amplitude_errors = self._interior(self.amplitude_errors[mode])
        return _or_nan(np.median, self.judged(mode)), _or_nan(np.median, amplitude_errors)

    def worst(self, mode: Mode) -> tuple[float, float]:
        """Likewise, of all runs, those on the edge too."""
        return _or_nan(np.nanmax, self.mismatches[mode]), _or_nan(np.nanmax, self.amplitude_errors[mode])

    def too_poor(self, mode: Mode) -> bool:
        mismatch, amplitude = self.medians(mode)
        return mismatch > _POOR_MISMATCH or amplitude > _POOR_AMPLITUDE

    def caveats(self, mode: Mode) -> list[str]:
        if self.too_poor(mode):
            mismatch, amplitude = self.medians(mode)
            return [
                "This model is too poor to use: it misses a typical run that it has not seen by a mismatch "
                f"of {mismatch:.2g}, and by {amplitude:.0%} in amplitude. Add runs where `wavesmith suggest` "
                "says, or give `wavesmith infer` the catalog itself."
            ]
        poor = self.mismatches[mode] > 3 * _POOR_MISMATCH
        poor |= self.amplitude_errors[mode] > 2 * _POOR_AMPLITUDE
        # A run on the edge was extrapolated to, which the model itself never does.
        names = list(dict.fromkeys(np.array(self.names)[poor & ~self.extrapolated].tolist()))
        text = "This model is unreliable near {}, which it misses widely when they are left out."
        return [text.format(abridged(names))] if names else []

    def _interior(self, values: RealArray) -> RealArray:
        interior = np.isfinite(values) & ~self.extrapolated
        return values[interior if interior.any() else np.isfinite(values)]


def amplitude_error(predicted: ComplexArray, truth: ComplexArray) -> RealArray:
    """`| |predicted| / |truth| - 1 |`, in the norm over time. NaN where the truth is silent."""
    return np.abs(np.sqrt(power(predicted) / np.where(power(truth) > 0, power(truth), np.nan)) - 1)


def _or_nan(statistic: Callable[[RealArray], Any], values: RealArray) -> float:
    return float(statistic(values)) if np.isfinite(values).any() else np.nan
