"""Spin-weighted spherical harmonics, in LAL's and Bilby's angles."""

import math

import lal

from wavesmith.waveform.modes import Mode

HIGHEST_ELL = 8  # LAL's harmonics end here


def harmonic(mode: Mode, theta_jn: float, phase: float) -> complex:
    """`(-2)Y_lm` at `(theta_jn, pi/2 - phase)`."""
    return lal.SpinWeightedSphericalHarmonic(theta_jn, math.pi / 2 - phase, -2, *mode)
