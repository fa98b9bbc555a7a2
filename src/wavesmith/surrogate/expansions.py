"""The waveforms of an `auto` model: reduced bases, as in Field et al., arXiv:1308.3565.

Each real series is `mean(t) + sum_k c_k(x) basis_k(t)` at the parameters x. A mode is Re + i Im, or
`A exp(i phi)`; one that is fitted as seen from the orbit is multiplied by `exp(i m phi_dom / m_dom)`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.surrogate.interpolants import JointInterpolant, KernelSum
from wavesmith.waveform.modes import Mode
from wavesmith.waveform.phasors import turned


@dataclass(frozen=True, eq=False)
class Expansion:
    mean: RealArray  # (sample,)
    basis: RealArray  # (coefficient, sample)
    coefficients: KernelSum

    @cached_property
    def vectors(self) -> RealArray:
        """The mean is one more vector, with a coefficient of 1, which saves a pass over the samples."""
        return np.vstack([self.basis, self.mean])

    def coefficients_of_vectors(self) -> KernelSum:
        weights = np.pad(self.coefficients.weights, [(0, 0), (0, 0), (0, 1)])
        return replace(self.coefficients, weights=weights, offset=np.append(self.coefficients.offset, 1))


@dataclass(frozen=True, eq=False)
class ExpandedMode:
    parts: tuple[Expansion, ...]  # as `as_complex` takes them
    co_orbital: bool


@dataclass(frozen=True, eq=False)
class ExpandedModes:
    dominant: Mode
    modes: dict[Mode, ExpandedMode]  # the dominant one first

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        waveforms, coefficients = {}, iter(self._coefficients(points))
        for mode, fit in self.modes.items():
            series = [next(coefficients).dot(part.vectors) for part in fit.parts]
            if mode == self.dominant:
                dominant_phase = series[-1]
            if not fit.co_orbital:
                waveforms[mode] = as_complex(series)
            elif len(series) == 1:
                waveforms[mode] = turned(as_complex(series), dominant_phase, mode[1] / self.dominant[1])
            else:
                waveforms[mode] = as_complex(
                    [series[0], series[1] + mode[1] / self.dominant[1] * dominant_phase]
                )
        return waveforms

    @cached_property
    def _coefficients(self) -> JointInterpolant:
        parts = [part for fit in self.modes.values() for part in fit.parts]
        return JointInterpolant([part.coefficients_of_vectors() for part in parts])

    def describe(self, mode: Mode) -> str:
        fit = self.modes[mode]
        form = "complex" if len(fit.parts) == 1 else "amplitude and phase"
        sizes = " + ".join(str(len(part.basis)) for part in fit.parts)
        return f"{form}{', relative to the orbit' if fit.co_orbital else ''}; basis of {sizes}"


def as_complex(parts: list[RealArray]) -> ComplexArray:
    """One part holds each sample's Re and Im side by side; two hold amplitude and phase."""
    return turned(parts[0], parts[1], 1.0) if len(parts) == 2 else parts[0].view(complex)
