"""Cutting the analysed segment out of each detector's strain, and giving it a PSD."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.detector_files.psd import Spectrum
from wavesmith.detector_files.strain import Strain
from wavesmith.errors import InputError
from wavesmith.inference.network import Network
from wavesmith.inference.noise import estimate_psd
from wavesmith.waveform.sampling import tukey

LOWEST_HZ, HIGHEST_HZ = 10.0, 1024.0  # the widest default band
_PSD_REACH_S = 32.0  # to either side of the segment
_LONGEST_ZEROS_S = 0.05
_MOST_EXCESS_POWER = 30.0
_NO_NOISE = 1e-4  # in the quietest tenth of the band, where noise would give 0.04


@dataclass(frozen=True)
class Segment:
    """Where the analysed stretch lies around the trigger, and how long each ramp of its window is."""

    duration_s: float
    after_trigger_s: float
    roll_off_s: float

    @property
    def before_trigger_s(self) -> float:
        return self.duration_s - self.after_trigger_s

    def window(self, rate_hz: float) -> RealArray:
        return tukey(round(self.duration_s * rate_hz), 2 * self.roll_off_s / self.duration_s)


def condition_network(
    strains: Mapping[str, Strain],
    spectra: Mapping[str, Spectrum],
    trigger_gps: float,
    segment: Segment,
    f_min_hz: float | None = None,
    f_max_hz: float | None = None,
) -> Network:
    """Detectors that are not in `spectra` get a PSD from their own strain."""
    slowest_hz = min(strain.rate_hz for strain in strains.values())
    frequencies = band_frequencies(spectra, segment.duration_s, slowest_hz, f_min_hz, f_max_hz)
    bins = np.round(frequencies * segment.duration_s).astype(int)
    names = tuple(sorted(strains))
    given = {name: psd_at(spectrum, frequencies) for name, spectrum in spectra.items()}
    data = [
        transformed(name, strains[name], trigger_gps, segment, frequencies, given.get(name)) for name in names
    ]
    psd = [
        given[name] if name in given else _own_psd(name, strains[name], trigger_gps, segment)[bins]
        for name in names
    ]
    synthetic = any(strain.synthetic for strain in strains.values())
    network = Network(
        names, trigger_gps, segment.duration_s, frequencies, np.array(data), np.array(psd), synthetic
    )
    for name, excess in excess_power(network).items():
        if excess > _MOST_EXCESS_POWER:
            raise InputError(
                f"{name}: the strain holds {excess:.3g} times the power that its PSD says. "
                "Check that the PSD is this detector's, and that the strain is not whitened or scaled."
            )
    return network


def excess_power(network: Network) -> dict[str, float]:
    """The typical whitened power in each detector: about 1 where the PSD describes the data.

    A loud signal fills its band but not the segment, and a line the reverse, so the lesser median counts.
    """
    views = (network.whitened, np.fft.ifft(network.whitened, norm="ortho"))
    typical = np.min([np.median(np.abs(view) ** 2, axis=1) for view in views], axis=0) / (2 * np.log(2))
    return dict(zip(network.detectors, typical.tolist(), strict=True))


def band_frequencies(
    spectra: Mapping[str, Spectrum],
    duration_s: float,
    rate_hz: float,
    f_min_hz: float | None,
    f_max_hz: float | None,
) -> RealArray:
    """By default as wide as the PSDs reach, and short of the anti-aliasing filter."""
    reach = {name: each.frequencies_hz[np.isfinite(each.density)][[0, -1]] for name, each in spectra.items()}
    lowest = max([LOWEST_HZ, *(low for low, _ in reach.values())]) if f_min_hz is None else f_min_hz
    highest = (
        min([HIGHEST_HZ, 0.45 * rate_hz, *(high for _, high in reach.values())])
        if f_max_hz is None
        else f_max_hz
    )
    if highest > rate_hz / 2:
        raise InputError(f"--f-max {highest:g} is above the strain's Nyquist frequency, {rate_hz / 2:g} Hz.")
    for name, (low, high) in reach.items():
        # Files often stop one bin short of a round number. A default band must keep the best frequencies.
        if low > min(lowest + 0.5, 60 if f_min_hz is None else np.inf) or high < max(
            highest - 0.5, 200 if f_max_hz is None else 0
        ):
            raise InputError(
                f"The PSD of {name} covers {low:g} to {high:g} Hz, which is not the whole band. "
                "Give a wider PSD, or set --f-min and --f-max inside it."
            )
    if not (lowest > 0 and (highest - lowest) * duration_s >= 16):
        raise InputError(
            f"The band {lowest:g} to {highest:g} Hz is empty or too narrow. Check --f-min and --f-max."
        )
    return (
        np.arange(np.ceil(lowest * duration_s - 1e-6), np.floor(highest * duration_s + 1e-6) + 1) / duration_s
    )


def psd_at(spectrum: Spectrum, frequencies_hz: RealArray) -> RealArray:
    density = np.interp(frequencies_hz, spectrum.frequencies_hz, spectrum.density, left=np.inf, right=np.inf)
    return np.where(np.isnan(density), np.inf, density)


def transformed(
    name: str,
    strain: Strain,
    trigger_gps: float,
    segment: Segment,
    frequencies_hz: RealArray,
    psd: RealArray | None = None,
) -> ComplexArray:
    """The segment's spectrum. The window is 1 over the signal, so neither data nor PSD is rescaled for it."""
    window = segment.window(strain.rate_hz)
    if abs(len(window) - segment.duration_s * strain.rate_hz) > 1e-3:
        raise InputError(
            f"{name}: {segment.duration_s:g} s is not a whole number of samples. Change --duration."
        )
    first = _first_sample(strain, trigger_gps, segment)
    if first < 0 or first + len(window) > len(strain.samples):
        end_gps = strain.start_gps + len(strain.samples) / strain.rate_hz
        raise InputError(
            f"{name}: the strain runs from GPS {strain.start_gps:.1f} to {end_gps:.1f}, but the trigger at "
            f"{trigger_gps:.1f} needs {segment.before_trigger_s:g} s before it and "
            f"{segment.after_trigger_s:g} s "
            "after. Check --time, or shorten --duration."
        )
    samples = strain.samples[first : first + len(window)]
    spectrum = (
        np.fft.rfft(samples * window)[np.round(frequencies_hz * segment.duration_s).astype(int)]
        / strain.rate_hz
    )
    # A signal injected into no noise lies among zeros, and they are no gap.
    at_trigger = round(segment.before_trigger_s * strain.rate_hz)
    noise_free = (
        psd is not None
        and samples[at_trigger - len(window) // 32 : at_trigger + len(window) // 32].any()
        and np.quantile(np.abs(spectrum) ** 2 / (psd * segment.duration_s), 0.1) < _NO_NOISE
    )
    _check_sound(name, strain, first, first + len(window), "the analysed stretch", bool(noise_free))
    start_s = (strain.start_gps - trigger_gps) + first / strain.rate_hz
    return spectrum * np.exp(-2j * np.pi * frequencies_hz * start_s)


def _first_sample(strain: Strain, trigger_gps: float, segment: Segment) -> int:
    return round((trigger_gps - strain.start_gps - segment.before_trigger_s) * strain.rate_hz)


def _own_psd(name: str, strain: Strain, trigger_gps: float, segment: Segment) -> RealArray:
    """From outside the analysed segment, so that the signal has no part in it."""
    window, reach = (
        segment.window(strain.rate_hz),
        int(max(_PSD_REACH_S, 4 * segment.duration_s) * strain.rate_hz),
    )
    first = _first_sample(strain, trigger_gps, segment)
    last = first + len(window)
    spans = [(max(first - reach, 0), first), (last, min(last + reach, len(strain.samples)))]
    spans = [(start, stop) for start, stop in spans if stop - start >= len(window)]
    if sum(stop - start for start, stop in spans) < 2.5 * len(window):
        raise InputError(
            f"{name}: "
            f"too little strain lies outside the analysed {segment.duration_s:g} s to estimate a PSD. "
            f"Give --psd {name}=FILE, or {3.5 * segment.duration_s:g} s of strain or more."
        )
    for start, stop in spans:
        _check_sound(name, strain, start, stop, "the stretch used for the PSD")
    return estimate_psd([strain.samples[start:stop] for start, stop in spans], window, strain.rate_hz)


def _check_sound(
    name: str, strain: Strain, start: int, stop: int, where: str, zeros_allowed: bool = False
) -> None:
    samples = strain.samples[start:stop]
    faults = [("not finite", ~np.isfinite(samples), 1.0)]
    if not zeros_allowed:
        faults.append(("zero", samples == 0, _LONGEST_ZEROS_S * strain.rate_hz))
    for fault, flagged, shortest in faults:
        edges = np.flatnonzero(np.diff(flagged, prepend=False, append=False)).reshape(-1, 2)
        spans = edges[np.diff(edges)[:, 0] >= shortest]
        if len(spans):
            begin, end = strain.start_gps + (start + spans[0]) / strain.rate_hz
            raise InputError(
                f"{name}: the strain is {fault} from GPS {begin:.3f} to {end:.3f}, inside {where}. "
                f"Leave {name} out, or give data without the gap."
            )
