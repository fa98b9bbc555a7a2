"""The waveforms of the Proca paper's four architectures: a translator, then a decoder, for each mode.

The networks are evaluated here with NumPy, so that using a model never needs PyTorch.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.surrogate.space import ParameterSpace
from wavesmith.surrogate.translators import Translator
from wavesmith.waveform.modes import Mode
from wavesmith.waveform.sampling import resampled


class Decoder(Protocol):
    def __call__(self, features: RealArray) -> ComplexArray:
        """One centred waveform of unit height for each row of `features`."""


@dataclass(frozen=True, eq=False)
class BasisDecoder:
    """Features are complex coordinates, with Re and Im side by side."""

    basis: ComplexArray

    def __call__(self, features: RealArray) -> ComplexArray:
        return np.ascontiguousarray(features).view(complex) @ self.basis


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
    decoder: Decoder
    centre_and_height: Translator  # t0 and A of the Gaussian fit
    description: str


@dataclass(frozen=True, eq=False)
class DecodedModes:
    times: RealArray
    dominant: Mode
    modes: dict[Mode, DecodedMode]

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        waveforms = {}
        for mode, fit in self.modes.items():
            centre, height = np.hsplit(fit.centre_and_height(points), 2)
            centred = height * fit.decoder(fit.features(points))
            waveforms[mode] = resampled(self.times, centred, self.times - centre) if centre.any() else centred
        return waveforms

    def describe(self, mode: Mode) -> str:
        return self.modes[mode].description
