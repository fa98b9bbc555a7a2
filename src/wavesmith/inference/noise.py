"""Estimating a PSD from the strain on either side of the signal."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wavesmith.arrays import RealArray

_GLITCH_SIGMAS = 6.0
_SMOOTHING_SHARE = 0.04  # of the frequency, to either side
_LINE_SIGMAS = 4.0


def estimate_psd(stretches: list[RealArray], window: RealArray, rate_hz: float) -> RealArray:
    """One-sided, at the frequencies of `rfft(window)`. Stretches must each be as long as the window.

    Welch's method, with the analysis's own window so that lines leak alike in both. From half a minute of
    data its bins scatter by a third, which would make a posterior too narrow by a tenth. So segments
    with a glitch are dropped, the others averaged, and the floor between the lines is smoothed.
    """
    size = len(window)
    segments = np.vstack([sliding_window_view(stretch, size)[:: size // 4] for stretch in stretches])
    spectra = np.fft.rfft((segments - segments.mean(axis=1, keepdims=True)) * window)
    periodograms = np.abs(spectra) ** 2 * (2 / (rate_hz * np.sum(window**2)))
    quiet = _without_glitches(periodograms, np.fft.rfftfreq(size, 1 / rate_hz))
    return _smoothed(quiet.mean(axis=0))


def _without_glitches(periodograms: RealArray, frequencies_hz: RealArray) -> RealArray:
    relative = periodograms / (np.median(periodograms, axis=0) + 1e-300)
    quiet = np.ones(len(periodograms), bool)
    for lowest_hz in 16 * 2 ** np.arange(6):
        octave = relative[:, (frequencies_hz >= lowest_hz) & (frequencies_hz < 2 * lowest_hz)]
        if octave.size:
            level = octave.mean(axis=1)
            quiet &= level < np.median(level) * (1 + _GLITCH_SIGMAS * np.sqrt(1.5 / octave.shape[1]))
    return periodograms[quiet] if quiet.sum() >= len(quiet) / 3 else periodograms


def _smoothed(psd: RealArray) -> RealArray:
    """A running median keeps steep slopes and ignores lines; the lines are then put back."""
    nodes = np.unique(np.geomspace(1, len(psd), 1200).astype(int)) - 1
    reach = np.clip(_SMOOTHING_SHARE * nodes, 3, 60).astype(int)
    medians = np.empty(len(nodes))
    for width in np.unique(reach):
        around = np.clip(nodes[reach == width, None] + np.arange(-width, width + 1), 0, len(psd) - 1)
        medians[reach == width] = np.sort(psd[around], axis=1)[:, width]
    floor = np.interp(np.arange(len(psd)), nodes, medians) + 1e-300
    # The cube root of a mean of exponential variables is nearly Gaussian.
    ratio = psd / floor
    scatter = 1.4826 * np.median(np.abs(np.cbrt(ratio) - 1))
    is_line = np.cbrt(ratio) > 1 + _LINE_SIGMAS * scatter
    near_line = np.convolve(is_line, np.ones(5), "same") > 0
    floor *= ratio[~is_line].mean()  # a median lies below the mean
    return np.where(near_line, np.maximum(psd, floor), floor)
