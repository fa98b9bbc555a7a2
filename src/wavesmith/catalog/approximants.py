"""Catalogs of binary black holes with aligned spins, from one of LAL's models instead of simulations."""

from collections.abc import Sequence

import lal
import numpy as np

from wavesmith._util.errors import InputError
from wavesmith._util.progress import announce
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.designs import corners_then_scattered
from wavesmith.catalog.run import Run
from wavesmith.waveform.resampling import STEP_M
from wavesmith.waveform.units import SOLAR_MASS_MPC, SOLAR_MASS_S

DEFAULT_MASS_RATIO, DEFAULT_SPIN = (1.0, 4.0), (-0.7, 0.7)
DEFAULT_START_M = -3000.0
_RUNS_PER_RANGE = 20
_NOMINAL_MASS = 100.0  # solar masses; the modes do not depend on it


def approximant_catalog(
    approximant: str,
    mass_ratio: Sequence[float] | None = None,
    spin: Sequence[float] | None = None,
    start_m: float = DEFAULT_START_M,
) -> Catalog:
    """Runs over `mass_ratio` and the `spin` of both holes, densest at the edges. Equal ends fix a value."""
    least_ratio, most_ratio = mass_ratio or DEFAULT_MASS_RATIO
    least_spin, most_spin = spin or DEFAULT_SPIN
    in_range = 1 <= least_ratio <= most_ratio <= 20 and -0.99 <= least_spin <= most_spin <= 0.99
    if not (in_range and start_m >= -2e4):
        raise InputError(
            "--mass-ratio must rise within 1 to 20, --spin within -0.99 to 0.99, "
            "and --window start after -20000."
        )
    announce(f"Generating waveforms with {approximant}")
    varying = np.array([least_ratio < most_ratio, least_spin < most_spin])
    if not varying.any():
        raise InputError("--mass-ratio and --spin are both fixed. Give one of them a range.")
    shares = np.zeros((_RUNS_PER_RANGE * varying.sum() ** 2, 2))
    shares[:, varying] = np.sin(np.pi / 2 * corners_then_scattered(len(shares), varying.sum())) ** 2
    ratios = np.round(least_ratio * (most_ratio / least_ratio) ** shares[:, 0], 10)
    spins = np.round(least_spin + (most_spin - least_spin) * shares[:, 1], 10)
    points = zip(ratios.tolist(), spins.tolist(), strict=True)
    return Catalog.from_runs(approximant_run(approximant, *point, start_m) for point in points)


def approximant_run(
    approximant: str, mass_ratio: float, spin: float, start_m: float = DEFAULT_START_M
) -> Run:
    """Reaches at least `start_m` before its peak."""
    import lalsimulation

    lighter = _NOMINAL_MASS / (1 + mass_ratio)
    symmetric_ratio = mass_ratio / (1 + mass_ratio) ** 2
    # The Newtonian frequency at a time before merger, with a margin for what spins and higher orders change.
    start_mf = (5 / (symmetric_ratio * (2500 - 2.5 * start_m))) ** 0.375 / (8 * np.pi)
    start_hz = start_mf / (_NOMINAL_MASS * SOLAR_MASS_S)
    masses_kg = (_NOMINAL_MASS - lighter) * lal.MSUN_SI, lighter * lal.MSUN_SI
    level = lal.GetDebugLevel()
    lal.ClobberDebugLevel(0)  # or LAL prints its own account of an error before ours
    try:
        entry = lalsimulation.SimInspiralChooseTDModes(
            *(0.0, STEP_M * _NOMINAL_MASS * SOLAR_MASS_S, *masses_kg, 0.0, 0.0, spin, 0.0, 0.0, spin),
            *(start_hz, start_hz, 1e6 * lal.PC_SI, lal.CreateDict(), 5),
            lalsimulation.GetApproximantFromString(approximant),
        )
    except RuntimeError as error:
        raise InputError(f"LAL gives no time-domain modes for {approximant!r}. Try IMRPhenomTHM.") from error
    finally:
        lal.ClobberDebugLevel(level)
    modes = {}
    while entry:
        if entry.m >= 0:
            modes[entry.l, entry.m] = entry.mode.data.data / (_NOMINAL_MASS * SOLAR_MASS_MPC)
        entry = entry.next
    times = STEP_M * (np.arange(len(modes[2, 2])) - np.abs(modes[2, 2]).argmax())
    kept = times > start_m - 200
    parameters = {"mass_ratio": float(mass_ratio), "spin": float(spin)}
    modes = {mode: series[kept] for mode, series in modes.items()}
    return Run(f"q{mass_ratio:.8g}_spin{spin:+.8g}", times[kept], modes, "strain", parameters=parameters)
