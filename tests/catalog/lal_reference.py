"""LAL's own reading of an LVCNR file, and our modes summed in the same way."""

import h5py
import lal
import lalsimulation
import numpy as np
from scipy.interpolate import make_interp_spline

MASS = 100.0
SECONDS_PER_M = MASS * lal.MTSUN_SI


def from_lal(path, inclination, phase):
    """Times in M, `r (h+ - i hx) / M`, and the spins in LAL's frame. It alters the file's attributes."""
    half = MASS * lal.MSUN_SI / 2
    # For format 1, LAL needs data files of its own to find where to start. This makes it take the whole run.
    with h5py.File(path, "r+") as file:
        file.attrs.update(Format=2, f_lower_at_1MSUN=1.0)
        file["Omega-vs-time/X"], file["Omega-vs-time/Y"] = np.arange(9.0), np.linspace(1e-2, 2e-2, 9)
    lowest_hz = 1.0001 / MASS
    spins = lalsimulation.SimInspiralNRWaveformGetSpinsFromHDF5File(0.0, MASS, str(path))
    plus, cross = lalsimulation.SimInspiralNRWaveformGetHplusHcross(
        phase,
        inclination,
        SECONDS_PER_M,
        half,
        half,
        MASS * lal.MRSUN_SI,
        lowest_hz,
        0.0,
        *spins,
        str(path),
        None,
    )
    times = float(plus.epoch) / SECONDS_PER_M + np.arange(plus.data.length)
    return times, plus.data.data - 1j * cross.data.data, spins


def summed(run, times, inclination, phase):
    total = sum(
        series * lal.SpinWeightedSphericalHarmonic(inclination, np.pi / 2 - phase, -2, *mode)
        for mode, series in run.modes.items()
    )
    return make_interp_spline(run.times, total, k=5)(times)
