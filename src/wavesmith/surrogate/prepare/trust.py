"""The lowest frequency at which a model can be trusted, and the taper that opens its window."""

from collections.abc import Iterable

import numpy as np
from scipy import fft

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.catalog.radius import neighbouring_radius
from wavesmith.catalog.run import Run
from wavesmith.surrogate.prepare.timing import sample_modes
from wavesmith.surrogate.prepare.training_set import TrainingSet
from wavesmith.waveform.fourier import Transform

_TAPER_CYCLES = 1.5
_LONGEST_BURST_TAPER_M = 30.0  # it must stay within the silence before the first burst
_TOLERATED_DRIFT = 0.1  # of the news spectrum in the main band
_TOLERATED_BETWEEN_RADII = 0.15
_RUNS_JUDGED = 40


def transform_for(training: TrainingSet) -> Transform:
    times = training.times
    taper_m = min(-times[0] / 10, _LONGEST_BURST_TAPER_M)
    if training.inspiral:
        taper_m = min(_TAPER_CYCLES / _frequencies_near(training, times[0]).min(), -times[0] / 4)
    return Transform(times, training.quantity, float(taper_m), training.stepped)


def lowest_trusted_mf(training: TrainingSet, transform: Transform, runs: Iterable[Run]) -> float:
    """The highest of three limits: the window, the drift in psi4, and the disagreement between radii.

    `runs` are a few of the catalog's runs, to be read at a second radius.
    """
    limits = [1 / np.ptp(training.times)]
    if training.inspiral:
        # The taper's end blurs the spectrum over about the square root of the rate of the chirp.
        untapered = max(training.times[0] + transform.start_taper_m, training.simulated_from)
        frequency = _frequencies_near(training, untapered).max()
        limits.append(frequency + 0.5 * np.sqrt(3 / 8 * frequency / -untapered))
    if training.quantity == "psi4":
        thin = slice(None, None, -(-len(training.points) // _RUNS_JUDGED))
        psi4 = np.stack([rows[thin] for rows in training.modes.values()], 1)
        mf, spectra = _amplitude_spectra(transform, psi4)
        limits.append(np.quantile([_drift_limit(mf, each) for each in spectra if each.any()], 0.9))
        limits += [_radius_limit(training, transform, run) for run in runs]
    return float(max(limits))


def _frequencies_near(training: TrainingSet, time_m: float) -> RealArray:
    """The dominant mode's M f in each run, over the 60 M from `time_m`."""
    stretch = (training.times >= time_m) & (training.times <= min(time_m + 60, time_m / 2))
    rows = training.modes[training.dominant][:, stretch]
    phase = np.unwrap(np.angle(rows[rows.any(axis=1)]))
    return np.abs(np.polyfit(training.times[stretch], phase.T, 1)[0]) / (2 * np.pi)


def _amplitude_spectra(transform: Transform, psi4: ComplexArray) -> tuple[RealArray, RealArray]:
    """|psi4(f)| of (run, mode, time), summed in power over the modes and both signs of f."""
    size = fft.next_fast_len(4 * len(transform.times), real=True)
    tapered = psi4 * transform.taper
    power = sum(np.abs(fft.rfft(part, size)) ** 2 for part in (tapered.real, tapered.imag))
    return fft.rfftfreq(size, transform.step_m), np.sqrt(np.sum(power, axis=1))


def _main_band(mf: RealArray, spectrum: RealArray, least_mf: float = 0.02) -> int:
    """Where psi4 is loudest, above any drift."""
    return int(np.where(mf > least_mf, spectrum, 0).argmax())


def _drift_limit(mf: RealArray, spectrum: RealArray) -> float:
    """True psi4 integrates to zero, so its value at f = 0 is error, which dividing by f then magnifies.

    The news of a burst levels off towards low frequency. Where it climbs instead, that is drift too.
    """
    peak = _main_band(mf, spectrum)
    news = spectrum[1:] / mf[1:]
    from_offset = spectrum[0] / (_TOLERATED_DRIFT * news[peak - 1])
    # An inspiral's news rises as f^(-1/6), which stays under this bound.
    climbing = mf[1:][news > 3 * news[peak // 2 :].max()]
    return float(min(max(from_offset, 1.5 * climbing.max(initial=0.0)), mf[peak] / 2))


def _radius_limit(training: TrainingSet, transform: Transform, run: Run) -> float:
    other = neighbouring_radius(run)
    modes = [mode for mode in training.modes if other and mode in run.modes and mode in other.modes]
    if other is None or not modes or not all(np.isfinite(other.modes[mode]).all() for mode in modes):
        return 0.0
    if other.times[-1] - other.merger().time < 50:  # the ringdown has not reached that radius
        return 0.0
    pair = [sample_modes(each, modes, each.merger().time + training.times) for each in (run, other)]
    mf, spectra = _amplitude_spectra(transform, np.array(pair))
    peak = _main_band(mf, spectra[0])
    news = spectra[:, 1 : peak // 2] / mf[1 : peak // 2]
    # A difference in overall size is no drift; it is reported as the spread between radii.
    difference = np.abs(news[0] - news[1] * spectra[0, peak] / spectra[1, peak])
    apart = difference > _TOLERATED_BETWEEN_RADII * np.maximum(news[0], 0.5 * spectra[0, peak] / mf[peak])
    return float(mf[1 : peak // 2][apart].max(initial=0.0))
