"""Estimating a PSD from the strain on either side of the signal.

Welch's method (IEEE Trans. Audio Electroacoust. 15, 70) is the mean of `2 |FFT(w d)|^2 / (rate sum w^2)` over
segments d. The window w has the analysis's own ramps, so that lines leak alike in both. From half a minute of
data its bins scatter by a third, which would make a posterior too narrow by a tenth. So segments with a
glitch are dropped, the others averaged, and the floor between the lines is smoothed.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray

_GLITCH_SIGMAS = 6.0
_TOO_QUIET = 0.8
_SMOOTHING_SHARE = 0.04  # of the frequency, to either side
_LINE_SIGMAS = 4.0


def periodograms(stretches: list[RealArray], window: RealArray, rate_hz: float, bins: int) -> RealArray:
    """(segment, the first `bins` frequencies), in 1/Hz. Stretches must each be as long as the window."""
    size = len(window)
    segments = np.vstack([sliding_window_view(stretch, size)[:: size // 4] for stretch in stretches])
    spectra = np.fft.rfft((segments - segments.mean(axis=1, keepdims=True)) * window)[:, :bins]
    return np.abs(spectra) ** 2 * (2 / (rate_hz * np.sum(window**2)))


def without_glitches(rows: RealArray, frequencies_hz: RealArray) -> BoolArray:
    """Which periodograms to keep. Those that are far too quiet go too: there the detector was being gated."""
    relative = rows / (np.median(rows, axis=0) + 1e-300)
    excess = np.zeros(len(rows))
    for lowest_hz in 16 * 2 ** np.arange(6):
        octave = relative[:, (frequencies_hz >= lowest_hz) & (frequencies_hz < 2 * lowest_hz)]
        if octave.size:
            level = octave.mean(axis=1) + 1e-300
            level /= np.median(level)
            sigmas = np.maximum(level - 1, _TOO_QUIET / level - 1) / np.sqrt(1.5 / octave.shape[1])
            excess = np.maximum(excess, sigmas)
    return excess <= max(_GLITCH_SIGMAS, float(np.quantile(excess, 0.4)))


def smoothed(psd: RealArray, usable: BoolArray) -> RealArray:
    """A running median keeps steep slopes and ignores lines; the lines are then put back.

    Bins that are not `usable` hold leakage and rounding, whose scatter says nothing of the noise's.
    """
    nodes = np.unique(np.geomspace(1, len(psd), 1200).astype(int)) - 1
    medians = running_medians(psd, nodes, np.clip(_SMOOTHING_SHARE * nodes, 3, 60).astype(int))
    floor = np.interp(np.arange(len(psd)), nodes, medians) + 1e-300
    # The cube root of a mean of exponential variables is nearly Gaussian.
    ratio = psd / floor
    scatter = 1.4826 * np.median(np.abs(np.cbrt(ratio[usable]) - 1))
    is_line = np.cbrt(ratio) > 1 + _LINE_SIGMAS * scatter
    near_line = np.convolve(is_line, np.ones(5), "same") > 0
    floor *= ratio[usable & ~is_line].mean()  # a median lies below the mean
    return np.where(near_line, np.maximum(psd, floor), floor)


def running_medians(values: RealArray, nodes: IndexArray, reach: IndexArray) -> RealArray:
    """Of the values within each node's `reach`."""
    medians = np.empty(len(nodes))
    for width in np.unique(reach):
        around = np.clip(nodes[reach == width, None] + np.arange(-width, width + 1), 0, len(values) - 1)
        medians[reach == width] = np.sort(values[around], axis=1)[:, width]
    return medians
