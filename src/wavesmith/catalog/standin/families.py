"""Closed-form waveforms that resemble head-on mergers of spinning boson stars. They are not physics."""

import numpy as np
from scipy.special import expit

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.waveform.modes import Mode

OMEGA_RANGE = (0.80, 0.93)


def adm_mass(omega: float) -> float:
    """In code units, in which the boson's mass is 1. Stars of higher frequency are lighter."""
    return 2.1 - 0.45 * _diffuseness(omega) - 0.3 * _diffuseness(omega) ** 2


def equal_mass_strain(times: RealArray, omega: float) -> dict[Mode, ComplexArray]:
    """`r h / M`: a collapse that rings down near t = 0, after a precursor that grows with omega."""
    x = _diffuseness(omega)
    loudness = 0.05 * (1 - 1.3 * x + 1.7 * x**2)
    ringdown = 0.43 + 0.15 * x
    collapse = _burst(times, rise=8 + 5 * x, early_frequency=0.24 - 0.06 * x, final_frequency=ringdown)
    precursor = (0.05 + 0.4 * x**2) * np.exp(-(((times + 22 + 16 * x) / 17) ** 2) - 1j * (0.2 * times - x))
    plunge = _burst(times + 3 + 4 * x, rise=7 + 3 * x, early_frequency=0.2, final_frequency=0.39 + 0.03 * x)
    return {
        (2, 2): loudness * (collapse + precursor) * np.exp(0.9j * x),
        (2, 0): 0.7 * loudness * (plunge * np.exp(1j * (0.5 + x))).real + 0j,
    }


def unequal_mass_strain(
    times: RealArray, omega1: float, omega2: float, relative_phase: float = 0.0
) -> dict[Mode, ComplexArray]:
    """Two stars whose fields interfere: fringes in `omega1 - omega2`, with near-nulls between them.

    A weak second burst does not interfere, so that near a null the shape changes quickly.
    """
    omega = 0.5 * (omega1 + omega2)
    phase_at_contact = relative_phase + (omega1 - omega2) * (45 + 25 * _diffuseness(omega))
    coherent = equal_mass_strain(times + 4 * np.sin(phase_at_contact), omega)
    incoherent = equal_mass_strain(times - 9, omega)
    fringe = np.cos(0.5 * phase_at_contact) ** 2
    return {mode: fringe * coherent[mode] + 0.1 * incoherent[mode] for mode in coherent}


def _diffuseness(omega: float) -> float:
    """0 for the most compact stars of the family, 1 for the least."""
    return (omega - OMEGA_RANGE[0]) / (OMEGA_RANGE[1] - OMEGA_RANGE[0])


def _burst(times: RealArray, rise: float, early_frequency: float, final_frequency: float) -> ComplexArray:
    """Grows over `rise` M while its angular frequency (1/M) climbs, then decays like a black hole."""
    damping, sweep = 11.5, 6.0
    amplitude = 2 * np.exp(-np.logaddexp(-times / rise, times / damping)) * expit((times + 75) / 6)
    gained = (final_frequency - early_frequency) * sweep * np.logaddexp(0, times / sweep)
    return amplitude * np.exp(-1j * (early_frequency * times + gained))
