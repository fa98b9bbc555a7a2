"""One detector's PSD, given or estimated, and infinite wherever its strain cannot be used."""

from dataclasses import dataclass, replace

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.detector.conditioning import filters, given_psd
from wavesmith.detector.conditioning.psd_estimation import periodograms, smoothed, without_glitches
from wavesmith.detector.conditioning.segments import Excerpt
from wavesmith.detector.files.psd import Spectrum

_LEAST_WELCH_SEGMENTS = 2.5
_SHORTEST_WELCH_S = 4.0
_STRAIN_ASD_RANGE = (1e-27, 1e-17)  # per root hertz, in any detector's best band
_NOISY_BAND_HZ = (50.0, 250.0)  # where all usable strain has noise
_NEGLIGIBLE_SENSITIVITY = 5e-3
_ON_THE_WALL_HZ = 15.0
_CALIBRATED_ABOVE_HZ = {"K1": 30.0, "G1": 40.0}  # from GWOSC's technical details of the O3GK data set


@dataclass(frozen=True, eq=False)
class _Measured:
    """The mean periodogram of `seconds` of strain."""

    frequencies_hz: RealArray
    psd: RealArray  # (frequency,), in 1/Hz
    seconds: float

    def at(self, frequencies_hz: RealArray, values: RealArray | None = None) -> RealArray:
        return np.interp(frequencies_hz, self.frequencies_hz, self.psd if values is None else values)


def psd_at(spectrum: Spectrum, frequencies_hz: RealArray) -> RealArray:
    density = np.interp(frequencies_hz, spectrum.frequencies_hz, spectrum.density, left=np.inf, right=np.inf)
    return np.where(np.isnan(density), np.inf, density)


def detector_psd(
    excerpt: Excerpt, frequencies_hz: RealArray, given: Spectrum | None, given_f_min_hz: float | None
) -> tuple[RealArray, list[str]]:
    """With remarks on what was cut or changed."""
    if given is None:
        return _estimated(excerpt, frequencies_hz, given_f_min_hz)
    psd = psd_at(given, frequencies_hz)
    return (psd, []) if excerpt.noise_free else _checked(excerpt, frequencies_hz, psd, given_f_min_hz)


def _estimated(
    excerpt: Excerpt, frequencies_hz: RealArray, given_f_min_hz: float | None
) -> tuple[RealArray, list[str]]:
    name, measured = excerpt.detector, _measured_beside(excerpt, 2 * frequencies_hz[-1])
    if measured is None:
        duration_s = excerpt.segment.duration_s
        needed_s = duration_s + _LEAST_WELCH_SEGMENTS * min(duration_s, _SHORTEST_WELCH_S)
        raise InputError(
            f"{name}: too little strain lies outside the analysed {duration_s:g} s, in stretches without "
            f"gaps, to estimate a PSD. Give --psd {name}=FILE, or {needed_s + 2:g} s of strain or more."
        )
    _check_scale(name, measured)
    band_hz, doubts = _band_of_shape_hz(name, measured.frequencies_hz, measured.psd, given_f_min_hz)
    usable, remarks = _usable(name, frequencies_hz, measured.at(frequencies_hz), [band_hz], measured)
    in_use = np.interp(measured.frequencies_hz, frequencies_hz, usable, left=0, right=0) > 0.5
    psd = np.where(usable, measured.at(frequencies_hz, smoothed(measured.psd, in_use)), np.inf)
    level = _level_in_segment(excerpt, frequencies_hz, psd)
    if abs(np.log(level + 1e-300)) > max(np.log(given_psd.MOST_MISMATCH), 12 / np.sqrt(usable.sum())):
        raise InputError(
            f"{name}: the analysed segment holds {level:.2g} times the noise power of the strain beside it, "
            f"so no PSD can be estimated from that. Give --psd {name}=FILE, or leave {name} out."
        )
    return psd, doubts + remarks


def _checked(
    excerpt: Excerpt, frequencies_hz: RealArray, psd: RealArray, given_f_min_hz: float | None
) -> tuple[RealArray, list[str]]:
    """A given PSD, held against the strain beside the segment or, where there is too little, inside it."""
    name, beside = excerpt.detector, _measured_beside(excerpt, 2 * frequencies_hz[-1])
    own = _Measured(frequencies_hz, _periodogram(excerpt, frequencies_hz), excerpt.segment.duration_s)
    measured = beside or own
    _check_scale(name, measured)
    ratio = np.where(np.isfinite(psd), measured.at(frequencies_hz) / psd, np.nan)
    band_hz, doubts = _band_of_shape_hz(name, frequencies_hz, psd, given_f_min_hz)
    bands_hz = [band_hz, filters.matching_band_hz(frequencies_hz, ratio)]
    if beside:
        bands_hz.append(filters.unfiltered_band_hz(beside.frequencies_hz, beside.psd))
    usable, remarks = _usable(name, frequencies_hz, psd, bands_hz, beside)
    ratio[~usable] = np.nan
    averaged = measured.seconds * (measured.frequencies_hz[1] - measured.frequencies_hz[0])
    lines = given_psd.missing_lines(ratio, averaged, own.psd / psd)
    remarks += given_psd.line_remarks(name, frequencies_hz, ratio, lines)
    psd, ratio = np.where(usable & ~lines, psd, np.inf), np.where(lines, np.nan, ratio)
    if beside:
        smooth = beside.at(frequencies_hz, smoothed(beside.psd, _in_band(beside, frequencies_hz[usable])))
        smooth_ratio = np.where(np.isnan(ratio), np.nan, smooth / psd)
        levels = given_psd.Levels.in_bands(frequencies_hz, smooth_ratio, beside.seconds)
    else:
        used_hz = frequencies_hz[np.isfinite(psd)]
        level = _level_in_segment(excerpt, frequencies_hz, psd)
        levels = given_psd.Levels(used_hz[[0, -1]], np.array([level]), np.array([2 / np.sqrt(len(used_hz))]))
    psd, scaled = given_psd.matched_level(name, frequencies_hz, psd, levels)
    return psd, doubts + remarks + scaled


def is_noise_free(excerpt: Excerpt, spectrum: Spectrum) -> bool:
    """Whether this is a signal injected into no noise. Its zeros are no gap, and no PSD can be checked on it.

    Noise fills the time evenly, however wrong the PSD is. After a lone signal there is nothing.
    """
    samples, window = excerpt.samples[excerpt.inside], excerpt.window
    frequencies_hz = np.fft.rfftfreq(len(samples), 1 / excerpt.rate_hz)
    low_hz, high_hz = _NOISY_BAND_HZ
    gain = np.sin(np.pi * np.clip((frequencies_hz - low_hz) / (high_hz - low_hz), 0, 1)) ** 2
    power = np.abs(np.fft.ifft(np.fft.rfft(np.nan_to_num(samples) * window) * gain, len(samples))) ** 2
    times_s = np.arange(len(samples)) / excerpt.rate_hz - excerpt.segment.before_trigger_s
    held = (window > 0.9) & (np.diff(samples, prepend=0) != 0)
    if not held[np.abs(times_s) < 0.125].any():
        return False
    if held.sum() < 0.5 * excerpt.rate_hz:
        return bool(np.isfinite(samples).all())
    density = psd_at(spectrum, frequencies_hz)
    expected = np.sum(gain**2 * np.where(np.isfinite(density), density, 0)) * frequencies_hz[1] / 2
    return bool(np.quantile(power[held], 0.2) < min(1e-5 * power.max(), 3e-3 * expected))


def _measured_beside(excerpt: Excerpt, highest_hz: float) -> _Measured | None:
    """In segments as long as the analysed one or, failing that, in shorter ones.

    A roll-off shows only beyond the band, so `highest_hz` lies well above it.
    """
    duration_s = excerpt.segment.duration_s
    for length_s in (duration_s, min(duration_s, _SHORTEST_WELCH_S)):
        stretches = excerpt.stretches_beside(length_s)
        seconds = sum(map(len, stretches)) / excerpt.rate_hz
        if seconds >= (_LEAST_WELCH_SEGMENTS if length_s <= _SHORTEST_WELCH_S else 5) * length_s:
            window = replace(excerpt.segment, duration_s=length_s).window(excerpt.rate_hz)
            frequencies_hz = np.fft.rfftfreq(len(window), 1 / excerpt.rate_hz)
            frequencies_hz = frequencies_hz[frequencies_hz <= highest_hz]
            rows = periodograms(stretches, window, excerpt.rate_hz, len(frequencies_hz))
            low_hz, high_hz = filters.unfiltered_band_hz(frequencies_hz, np.median(rows, axis=0))
            whole = (frequencies_hz >= low_hz) & (frequencies_hz <= min(high_hz, 0.45 * excerpt.rate_hz))
            quiet = without_glitches(rows[:, whole], frequencies_hz[whole])
            return _Measured(frequencies_hz, rows[quiet].mean(axis=0), seconds * quiet.mean())
    return None


def _periodogram(excerpt: Excerpt, frequencies_hz: RealArray) -> RealArray:
    return np.abs(excerpt.spectrum(frequencies_hz)) ** 2 * (2 * excerpt.rate_hz / np.sum(excerpt.window**2))


def _level_in_segment(excerpt: Excerpt, frequencies_hz: RealArray, psd: RealArray) -> float:
    """The noise's power over the PSD's.

    A loud transient fills the band but not the segment, so an excess must show over time as well.
    """
    used, window = np.isfinite(psd), excerpt.window
    by_frequency = np.median((_periodogram(excerpt, frequencies_hz) / psd)[used])
    # Smooth edges keep a transient's power near its time.
    gain = np.sin(np.pi * np.cumsum(used) / (used.sum() + 1)) ** 2 * used
    delay = np.exp(-2j * np.pi * frequencies_hz * excerpt.segment.before_trigger_s)
    series = np.fft.ifft(excerpt.spectrum(frequencies_hz) * delay * gain / np.sqrt(psd), len(window))
    scale = 2 * len(window) ** 2 / (excerpt.segment.duration_s * np.sum(gain**2))
    power = scale * np.abs(series[window > 0.9 * window.max()]) ** 2
    by_time = np.quantile(power, 0.25) / np.log(4 / 3)
    # The whitening filter rings, and spreads a few per cent of a transient's power over the whole segment.
    by_time = max(by_time - 0.1 * max(power.mean() - by_time, 0), 1.0)
    return float(min(by_frequency / np.log(2), by_time))


def _check_scale(name: str, measured: _Measured) -> None:
    # The upper quartile, since a filter may have cut much of the band.
    above = measured.psd[measured.frequencies_hz >= min(_NOISY_BAND_HZ[0], measured.frequencies_hz[-16])]
    asd = float(np.sqrt(np.quantile(above[: round(200 / np.diff(measured.frequencies_hz[:2])[0])], 0.75)))
    if not _STRAIN_ASD_RANGE[0] < asd < _STRAIN_ASD_RANGE[1]:
        raise InputError(
            f"{name}: the noise is {asd:.1g} per root hertz, where a detector's is about 1e-23, so the data "
            "were whitened or scaled. Give the calibrated strain."
        )


def _band_of_shape_hz(
    name: str, frequencies_hz: RealArray, psd: RealArray, given_f_min_hz: float | None
) -> tuple[tuple[float, float], list[str]]:
    """A gentle high-pass is told only from what detectors are like, so the user's word overrules it."""
    low_hz, high_hz = filters.unfiltered_band_hz(frequencies_hz, psd)
    above = frequencies_hz >= low_hz
    has_shape = np.isfinite(psd[above]).sum() > 16
    wall_hz = filters.seismic_wall_hz(frequencies_hz[above], psd[above]) if has_shape else 0.0
    if given_f_min_hz is None or wall_hz <= given_f_min_hz:
        return (max(low_hz, wall_hz), high_hz), []
    return (low_hz, high_hz), [
        f"{name}: the noise is too quiet below {wall_hz:.0f} Hz, as it is after a high-pass filter. The band "
        f"starts at {given_f_min_hz:g} Hz, as given; if the strain was filtered, the result is biased."
    ]


def _in_band(measured: _Measured, band_hz: RealArray) -> BoolArray:
    return (measured.frequencies_hz >= band_hz[0]) & (measured.frequencies_hz <= band_hz[-1])


def _usable(
    name: str,
    frequencies_hz: RealArray,
    psd: RealArray,
    bands_hz: list[tuple[float, float]],
    beside: _Measured | None,
) -> tuple[BoolArray, list[str]]:
    """The bins that lie in every one of `bands_hz`, are calibrated, and were not notched."""
    low_hz, high_hz = np.ceil(max(low for low, _ in bands_hz)), np.floor(min(high for _, high in bands_hz))
    weight = frequencies_hz ** (-7 / 3) / (psd + 1e-300) * (frequencies_hz <= high_hz)
    is_negligible = weight[frequencies_hz < low_hz].sum() < _NEGLIGIBLE_SENSITIVITY * weight.sum()
    if low_hz < _ON_THE_WALL_HZ and is_negligible:  # GWOSC's own high-pass lies there, and does no harm
        low_hz = 0.0
    valid_hz, remarks = _CALIBRATED_ABOVE_HZ.get(name, 0.0), []
    usable = (frequencies_hz >= max(low_hz, valid_hz)) & (frequencies_hz <= high_hz) & np.isfinite(psd)
    if usable.sum() < 16:
        raise InputError(
            f"{name}: a filter has left too little of the strain whole between {frequencies_hz[0]:g} and "
            f"{frequencies_hz[-1]:g} Hz. Give the unfiltered strain, or check --f-min and --f-max."
        )
    cuts = [f"below {low_hz:g}"] if low_hz > frequencies_hz[0] else []
    cuts += [f"above {high_hz:g}"] if high_hz < frequencies_hz[-1] else []
    if cuts:
        remarks.append(
            f"{name}: the strain was filtered or resampled {' and '.join(cuts)} Hz, and is not used there."
        )
    if valid_hz > max(frequencies_hz[0], low_hz):
        remarks.append(f"{name}: the strain is not calibrated below {valid_hz:g} Hz, and is not used there.")
    if beside:
        inside = _in_band(beside, frequencies_hz[usable])
        dips = filters.notched(beside.frequencies_hz[inside], beside.psd[inside])
        notches = usable & (np.interp(frequencies_hz, beside.frequencies_hz[inside], dips) > 0)
        usable &= ~notches
        if (width_hz := notches.sum() * (frequencies_hz[1] - frequencies_hz[0])) > 0:
            remarks.append(
                f"{name}: {width_hz:.3g} Hz of the band were notched by a filter, and are not used."
            )
    return usable, remarks
