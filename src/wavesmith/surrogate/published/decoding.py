"""The waveforms of a published method: each mode is `A(x) decoder(z(x))(t - t0(x))` at the parameters x."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.interpolants import Interpolant, JointInterpolant
from wavesmith.surrogate.published.encoder import Decoder
from wavesmith.waveform.modes import Mode
from wavesmith.waveform.resampling import delayed


@dataclass(frozen=True, eq=False)
class ScaledParameters:
    """The parameters themselves, at a size that a network can learn."""

    space: ParameterSpace

    def __call__(self, points: RealArray) -> RealArray:
        middle = self.space.embedded(self.space.from_unit(np.full((1, points.shape[1]), 0.5)))
        return 4 * (self.space.embedded(points) - middle)


@dataclass(frozen=True, eq=False)
class DecodedMode:
    translator: Interpolant  # to the latent coordinates z
    decoder: Decoder
    centre_and_height: Interpolant  # t0 in M and A, of the Gaussian fit


@dataclass(frozen=True, eq=False)
class DecodedModes:
    times: RealArray
    modes: dict[Mode, DecodedMode]

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        waveforms, values = {}, iter(self._interpolants(points))
        for mode, fit in self.modes.items():
            centred, placement = fit.decoder(next(values)), next(values)
            waveforms[mode] = delayed(centred, placement, self.times[1] - self.times[0])
        return waveforms

    @cached_property
    def _interpolants(self) -> JointInterpolant:
        fits = self.modes.values()
        return JointInterpolant([each for fit in fits for each in (fit.translator, fit.centre_and_height)])

    def describe(self, mode: Mode) -> str:
        return self.modes[mode].decoder.describe()
