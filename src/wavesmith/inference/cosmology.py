"""Redshift and comoving volume in Planck15.

LAL's flat cosmology is used because importing Astropy's takes longer than the sampling. With the massive
neutrino counted as matter, the two agree to 1e-4 in distance out to z = 3.
"""

from functools import cache

import lal
import numpy as np

from wavesmith._util.arrays import RealArray

FARTHEST_MPC = 2e5

_HUBBLE, _MATTER = 0.6774, 0.30902


@cache
def _distances() -> tuple[RealArray, RealArray, RealArray]:
    """On a grid of redshifts: z, the luminosity distance, and the comoving distance's derivative by z."""
    cosmology = lal.CreateCosmologicalParameters(_HUBBLE, _MATTER, 1 - _MATTER, -1.0, 0.0, 0.0)
    redshifts = np.geomspace(1e-9, 25.0, 2000)
    distances = np.array([lal.LuminosityDistance(cosmology, z) for z in redshifts])
    slopes = lal.HubbleDistance(cosmology) * np.array([lal.HubbleParameter(z, cosmology) for z in redshifts])
    return redshifts, distances, slopes


def redshift(luminosity_distance_mpc: RealArray) -> RealArray:
    redshifts, distances, _ = _distances()
    return np.exp(np.interp(np.log(luminosity_distance_mpc), np.log(distances), np.log(redshifts)))


def comoving_volume_density(luminosity_distance_mpc: RealArray) -> RealArray:
    """The comoving volume per unit of luminosity distance, up to a constant."""
    redshifts, distances, slopes = _distances()
    comoving = distances / (1 + redshifts)
    density = comoving**2 * slopes / (comoving + (1 + redshifts) * slopes)
    return np.exp(np.interp(np.log(luminosity_distance_mpc), np.log(distances), np.log(density)))
