"""What a model lacks because its inspiral starts at a finite time.

At leading order the orbit's frequency goes as `w ~ (tc - t)^(-3/8)`. A mode (l, m) turns m times as fast,
with a strain of `w^((2 + n)/3)`, where `n = l - 2` if l + m is even and `l - 1` if it is odd (Blanchet,
arXiv:1310.1528). So the higher a mode's m, the higher in the band it starts. Continued backwards by those
laws, the modes show what is missing.
"""

from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.detector.network import Network
from wavesmith.inference.analysis.engine import Posterior
from wavesmith.inference.planning import trusted_above_hz
from wavesmith.likelihood.overlaps.exact import Sample, detector_strain, modes_at, sample_at, strain_of_modes
from wavesmith.surrogate.model import WaveformFamily
from wavesmith.waveform.modes import power

_SAMPLES_JUDGED = 4
_EDGE_WIDTH = 1.2  # the amplitude is measured from the band's edge up to this many times it
_AUDIBLE = 5e-4  # of the peak amplitude
_HIGHEST_M_CONTINUED = 5  # the time needed grows as m^(8/3), and higher modes are faint


def snr_in_whole_band(source: WaveformFamily, whole: Network, posterior: Posterior) -> tuple[float, float]:
    """The best fit's SNR in the band that was used, and in that of `whole` if it went on as f^(-7/6)."""
    used = posterior.network
    strain = detector_strain(source, used, posterior.best_fit)
    edge = used.frequencies_hz <= _EDGE_WIDTH * used.band_hz[0]
    levels = np.mean(np.abs(strain[:, edge]) ** 2 * used.frequencies_hz[edge] ** (7 / 3), axis=1)
    below = whole.frequencies_hz < used.band_hz[0]
    lost = levels @ whole.whitener[:, below] ** 2 @ whole.frequencies_hz[below] ** (-7 / 3)
    kept = np.sqrt(2 * max(posterior.best_fit["log_likelihood_ratio"], 0.0))
    return float(kept), float(kept * np.sqrt(1 + lost / power(strain * used.whitener).sum()))


def missing_modes(source: WaveformFamily, posterior: Posterior) -> tuple[float, float]:
    """The SNR of what the modes lack inside the band, and the frequency in Hz above which they are whole."""
    samples = [sample_at(posterior.samples, index) for index in range(_SAMPLES_JUDGED)]
    snr = float(np.sqrt(np.mean([missing_modes_snr(source, posterior.network, s) ** 2 for s in samples])))
    dominant_hz = trusted_above_hz(source, float(np.quantile(posterior.samples["total_mass"], 0.05)))
    return snr, 1.1 * dominant_hz * _highest_m(source) / (abs(source.dominant_mode[1]) or 1)


def missing_modes_snr(source: WaveformFamily, network: Network, sample: Sample) -> float:
    """Of the signal with its inspiral continued backwards, less the signal as the source has it."""
    modes, times, step_m = modes_at(source, sample), source.times, source.transform.step_m
    dominant, dominant_m = modes[source.dominant_mode], source.dominant_mode[1]
    if not dominant_m or not _starts_in_orbit(dominant, times):
        return 0.0
    early = _opening(times)
    phase_rad = np.unwrap(np.angle(dominant[early]))
    # With tc at the peak, the phase is linear in (-t)^(5/8).
    orbit_rad = np.polyfit((times[early] / times[0]) ** (5 / 8), phase_rad, 1)[0] / dominant_m
    longer = (1.2 * _highest_m(source) / abs(dominant_m)) ** (8 / 3)
    earlier = times[0] - step_m * np.arange(round((longer - 1) * -times[0] / step_m), 0, -1)
    stretch = earlier / times[0]
    turn = np.exp(1j * orbit_rad * (stretch ** (5 / 8) - 1))
    derivatives = 2 if source.quantity == "psi4" else 0
    continued = {
        (ell, m): np.append(
            series[0] * stretch ** (-(ell + (ell + m) % 2) / 8 - 3 / 8 * derivatives) * turn**m, series
        )
        for (ell, m), series in modes.items()
    }
    transform = replace(source.transform, times=np.append(earlier, times), start_taper_m=-earlier[0] / 5)
    whole = strain_of_modes(replace(source, transform=transform), network, sample, continued)
    lacking = (whole - strain_of_modes(source, network, sample, modes)) * network.whitener
    return float(np.sqrt(power(lacking).sum()))


def has_inspiral(source: WaveformFamily) -> bool:
    """Whether its sources orbit before its waveforms begin, and so radiate below the band that it reaches."""
    points = source.space.spread(5) if source.space.names else np.empty((1, 0))
    return any(
        _starts_in_orbit(each, source.times) for each in source.waveforms(points)[source.dominant_mode]
    )


def _opening(times: RealArray) -> slice:
    """The first tenth of the time before the peak, however long a remnant rings after it."""
    return slice(int(np.sum(times < 0)) // 10)


def _starts_in_orbit(dominant: ComplexArray, times: RealArray) -> bool:
    """Whether the window cuts into an inspiral, whose phase turns steadily one way."""
    if len(early := dominant[_opening(times)]) < 3:
        return False
    steps = early[:-1].conj() * np.diff(early)
    loud = np.abs(early).mean() > _AUDIBLE * np.abs(dominant).max()
    return bool(loud and abs(steps.imag.sum()) > 0.9 * np.abs(steps).sum())


def _highest_m(source: WaveformFamily) -> int:
    return min(max(abs(m) for _, m in source.fitted_modes), _HIGHEST_M_CONTINUED)
