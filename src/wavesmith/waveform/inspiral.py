"""The post-Newtonian inspiral, as far as planning needs it (Poisson and Will, gr-qc/9502040).

Masses are in solar masses, and `mass_ratio` is the heavier over the lighter.
"""

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.waveform.units import SOLAR_MASS_S

_MARGIN = 1.1  # on the leading order's duration


def chirp_fraction(mass_ratio: RealArray | float) -> RealArray:
    """The chirp mass over the total mass."""
    return np.power(mass_ratio / (1 + mass_ratio) ** 2, 0.6)


def chirp_time_s(chirp_mass: float, frequency_hz: float) -> float:
    """From this frequency of the (2,2) mode to the merger: `5/256 Mc^(-5/3) (pi f)^(-8/3)`, and a tenth."""
    return _MARGIN * 5 / 256 * (chirp_mass * SOLAR_MASS_S) ** (-5 / 3) * (np.pi * frequency_hz) ** (-8 / 3)


def chirp_start_hz(chirp_mass: float, duration_s: float) -> float:
    """The inverse of `chirp_time_s`."""
    return (chirp_time_s(chirp_mass, 1.0) / duration_s) ** (3 / 8)


def chirp_phase_rad(mf: RealArray, mass_ratio: float, chi_eff: float) -> RealArray:
    """The phase of h(f) in the (2,2) mode, to second order in v^2, with `v^3 = pi M f`."""
    v, eta = np.cbrt(np.pi * mf), mass_ratio / (1 + mass_ratio) ** 2
    terms = [
        15293365 / 508032 + 27145 / 504 * eta + 3085 / 72 * eta**2,
        (113 - 76 * eta) / 3 * chi_eff - 16 * np.pi,
        3715 / 756 + 55 / 9 * eta,
        0,
        1,
    ]
    return -3 / (128 * eta * v**5) * np.polyval(terms, v)
