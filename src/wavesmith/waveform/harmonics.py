"""`h+ - i hx = sum h_lm (-2)Y_lm` (Ajith et al., arXiv:0709.0093), in LAL's and Bilby's angles."""

import math
from collections.abc import Mapping, Sequence

import lal
import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.compiling import compiled
from wavesmith.waveform.modes import Mode, partner, partner_sign

HIGHEST_ELL = 8  # LAL's harmonics end here


def harmonic(mode: Mode, theta_jn: float, phase: float) -> complex:
    """`(-2)Y_lm` at `(theta_jn, pi/2 - phase)`."""
    return lal.SpinWeightedSphericalHarmonic(theta_jn, math.pi / 2 - phase, -2, *mode)


def polarised(
    modes: Mapping[Mode, ComplexArray], summed: Sequence[Mode], theta_jn: float, phase: float
) -> RealArray:
    """(h+ and hx, time), of the modes in `summed`, each with its implied partner where `modes` has none."""
    out = np.zeros((2, len(modes[summed[0]])))
    for mode in summed:
        other = partner(mode)
        implied = 0j if other in modes else partner_sign(mode) * harmonic(other, theta_jn, phase)
        _add_mode(modes[mode], harmonic(mode, theta_jn, phase), implied, out)
    return out


@compiled
def _add_mode(series: ComplexArray, factor: complex, conjugate_factor: complex, out: RealArray) -> None:
    for column in range(len(series)):
        value = factor * series[column] + conjugate_factor * series[column].conjugate()
        out[0, column] += value.real
        out[1, column] -= value.imag
