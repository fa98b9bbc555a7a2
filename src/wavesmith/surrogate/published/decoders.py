"""The waveforms of the Proca paper's four architectures: a translator, then a decoder, for each mode.

The networks are evaluated here with NumPy, so that using a model never needs PyTorch.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.synthesis import Formula, Sum, Synthesiser
from wavesmith.surrogate.translators import Translator, side_by_side
from wavesmith.waveform.modes import Mode, with_partners
from wavesmith.waveform.resampling import resampled


class Network(Protocol):
    def __call__(self, features: RealArray) -> ComplexArray:
        """One centred waveform of unit height for each row of `features`."""


@dataclass(frozen=True, eq=False)
class BasisDecoder:
    """Features are complex coordinates, with Re and Im side by side."""

    basis: ComplexArray

    def formula(self, column: int) -> Formula:
        """For coefficients that hold, from `column` on, the centre, the height and the features."""
        count = len(self.basis)
        real, imaginary = (list(range(start, start + 2 * count, 2)) for start in (column + 2, column + 3))
        if not self.basis.imag.any():
            return Formula(self.basis.real, (Sum(0, real), Sum(0, imaginary)), placement=column)
        sums = Sum(0, real + imaginary, [1] * count + [-1] * count), Sum(0, imaginary + real)
        return Formula(np.vstack([self.basis.real, self.basis.imag]), sums, placement=column)


@dataclass(frozen=True, eq=False)
class ConvolutionDecoder:
    """Transposed convolutions with ReLU between them; batch normalisation is folded into the weights.

    Weights are (in, tap, out). The first has stride 1; the others have 4 taps, stride 2 and padding 1.
    """

    weights: tuple[RealArray, ...]
    biases: tuple[RealArray, ...]

    def __call__(self, features: RealArray) -> ComplexArray:
        signal = np.tensordot(features.astype(np.float32), self.weights[0], 1) + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            taps = np.tensordot(np.maximum(signal, 0), weight, 1)  # point, time, tap, channel
            taps[:, 1:, 1] += taps[:, :-1, 3]
            taps[:, :-1, 2] += taps[:, 1:, 0]
            signal = taps[:, :, 1:3].reshape(len(features), -1, len(bias)) + bias
        return signal.astype(float).view(complex)[..., 0]


@dataclass(frozen=True, eq=False)
class DenseDecoder:
    """Fully connected layers, (in, out), with GELU between them. The output is Re, then Im."""

    weights: tuple[RealArray, ...]
    biases: tuple[RealArray, ...]

    def __call__(self, features: RealArray) -> ComplexArray:
        from scipy.special import ndtr  # slow to import, and only this model needs it

        signal = features @ self.weights[0] + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            signal = (signal * ndtr(signal)) @ weight + bias
        real, imaginary = np.hsplit(signal, 2)
        return real + 1j * imaginary


@dataclass(frozen=True, eq=False)
class ScaledParameters:
    """The monolithic network's translator: the parameters themselves, at a size that it can learn."""

    space: ParameterSpace

    def __call__(self, points: RealArray) -> RealArray:
        middle = self.space.embedded(self.space.from_unit(np.full((1, points.shape[1]), 0.5)))
        return 4 * (self.space.embedded(points) - middle)


@dataclass(frozen=True, eq=False)
class DecodedMode:
    features: Translator
    decoder: BasisDecoder | Network
    centre_and_height: Translator  # t0 and A of the Gaussian fit
    description: str


@dataclass(frozen=True, eq=False)
class DecodedModes:
    times: RealArray
    dominant: Mode
    modes: dict[Mode, DecodedMode]

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        if self._on_bases:
            return self._on_bases(points)
        waveforms = {}
        for mode, fit in self.modes.items():
            assert not isinstance(fit.decoder, BasisDecoder)
            centre, height = np.hsplit(fit.centre_and_height(points), 2)
            centred = height * fit.decoder(fit.features(points))
            waveforms[mode] = resampled(self.times, centred, self.times - centre) if centre.any() else centred
        return waveforms

    def complete(self, points: RealArray) -> ComplexArray:
        if self._on_bases:
            return self._on_bases.complete(points)
        return np.array(list(with_partners(self(points)).values()))

    @cached_property
    def _on_bases(self) -> Synthesiser | None:
        formulas, translators, column = {}, [], 0
        for mode, fit in self.modes.items():
            if not isinstance(fit.decoder, BasisDecoder):
                return None
            formulas[mode] = fit.decoder.formula(column)
            translators += [fit.centre_and_height, fit.features]
            column += 2 + 2 * len(fit.decoder.basis)
        return Synthesiser(side_by_side(translators), formulas, float(self.times[1] - self.times[0]))

    def describe(self, mode: Mode) -> str:
        return self.modes[mode].description
