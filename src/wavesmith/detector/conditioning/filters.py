"""Telling from a spectrum which frequencies a filter has left whole.

Where a filter has cut the noise it has cut the signal too. A PSD estimated there is tiny, so those bins would
get the most weight of all. A detector's own noise rises steadily to either side of its quietest band, so a
steep fall towards either end is a filter's.
"""

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray, spans_of
from wavesmith.detector.conditioning.psd_estimation import running_medians

_NODES_PER_OCTAVE = 24
_BINS_PER_NODE = 401
_ROLL_OFF_NODES = 32  # a factor of 2.5 in frequency
_CORNER, _STOPPED = 4.0, 400.0  # factors by which the power has fallen
_BELOW_VIOLIN_MODES_HZ = 400.0  # their forest rises as steeply as a high-pass
_LOWEST_LOW_PASS_HZ = 40.0
_LEAST_WALL_AT_20_HZ = 5.0  # over the power at 100 Hz; Advanced LIGO's design has 22
_NEXT_GENERATION_ASD = 8e-25
_GENTLE_ROLL_OFF = 1.7  # in frequency: a fourth-order filter's rise from a tenth of the power to nearly all
_FAR_BELOW_PSD = 30.0  # a PSD that is merely wrong is seldom this far above the strain
_NOTCH_DEPTH = 8.0


def unfiltered_band_hz(frequencies_hz: RealArray, psd: RealArray) -> tuple[float, float]:
    """From the shape of a PSD on evenly spaced frequencies. 0 or infinity where there is no filter."""
    nodes_hz, floor = _floor(frequencies_hz, psd, 0.14)
    low = _passband_start(floor[nodes_hz < _BELOW_VIOLIN_MODES_HZ])
    # The seismic wall falls as steeply as a low-pass, so the search starts where the noise has levelled off.
    span = _NODES_PER_OCTAVE // 2
    level = (floor[span:] > floor[:-span] / 4) & (nodes_hz[:-span] >= _LOWEST_LOW_PASS_HZ)
    start = int(np.append(np.flatnonzero(level), len(floor))[0])
    high = _passband_start(floor[start:][::-1])
    return (
        float(nodes_hz[min(low, len(floor) - 1)]) if low else 0.0,
        float(nodes_hz[max(len(floor) - 1 - high, 0)]) if high else np.inf,
    )


def seismic_wall_hz(frequencies_hz: RealArray, psd: RealArray) -> float:
    """Where a gentle high-pass ends, or 0. It only flattens the wall, so the noise need not fall anywhere.

    But LIGO, Virgo and KAGRA stay well above this bound on the wall, even at their design sensitivities.
    White noise and the next generation's curves do not, and are exempt.
    """
    nodes_hz, floor = _floor(frequencies_hz, psd, 0.14)
    best, low = floor[(nodes_hz > 60) & (nodes_hz < 160)], (nodes_hz >= 10) & (nodes_hz <= 60)
    if not len(best) or not low.any() or np.median(best) < _NEXT_GENERATION_ASD**2:
        return 0.0
    relative = floor[low] / np.median(best)
    too_quiet = relative < np.maximum(_LEAST_WALL_AT_20_HZ * (20 / nodes_hz[low]) ** 4.4, 0.4)
    if not too_quiet.any() or np.abs(np.log(relative)).max() < np.log(2):
        return 0.0
    wall_hz = _GENTLE_ROLL_OFF * float(nodes_hz[low][too_quiet].max())
    # Where the noise still climbs with frequency, the filter is still at work.
    beyond = (nodes_hz >= 0.9 * wall_hz) & (nodes_hz <= 1.4 * wall_hz)
    return max(wall_hz, 1.1 * float(nodes_hz[beyond][floor[beyond].argmax()]))


def matching_band_hz(frequencies_hz: RealArray, ratio: RealArray) -> tuple[float, float]:
    """The same from the strain's power over that of a given PSD, which is the filter's own gain."""
    nodes_hz, gain = _floor(frequencies_hz, ratio, 0.08)
    level = min(float(np.quantile(gain, 0.8)), 1.0)
    whole = np.flatnonzero(gain >= 0.85 * level)
    return (
        float(nodes_hz[whole[0]]) if gain[: whole[0] + 1].min() < level / _FAR_BELOW_PSD else 0.0,
        float(nodes_hz[whole[-1]]) if gain[whole[-1] :].min() < level / _FAR_BELOW_PSD else np.inf,
    )


def notched(frequencies_hz: RealArray, psd: RealArray) -> BoolArray:
    """Dips far below the noise on both sides, with their own width again to either side."""
    nodes_hz, floor = _floor(frequencies_hz, psd, 0.25)
    narrow = running_medians(psd, np.arange(len(psd)), np.full(len(psd), 2))
    # On the seismic wall, the valleys between resonances are as deep.
    deep = (narrow < np.interp(frequencies_hz, nodes_hz, floor) / _NOTCH_DEPTH) & (frequencies_hz > 40)
    found = deep.copy()
    for start, stop in spans_of(deep):
        found[max(2 * start - stop, 0) : 2 * stop - start] = True
    return found


def _floor(frequencies_hz: RealArray, values: RealArray, share: float) -> tuple[RealArray, RealArray]:
    """Medians within `share` of nodes that are even in log frequency, over the finite values."""
    known = np.isfinite(values) & (frequencies_hz >= 4)
    frequencies_hz, values = frequencies_hz[known], values[known]
    count = 2 + int(_NODES_PER_OCTAVE * np.log2(frequencies_hz[-1] / frequencies_hz[0]))
    nodes_hz = np.geomspace(frequencies_hz[0], frequencies_hz[-1], count)
    # Below 350 Hz that is every bin of a 4 s segment; above, a sample says as much.
    reach_hz = np.maximum(share * nodes_hz, 2 * np.diff(frequencies_hz).min())
    around_hz = nodes_hz[:, None] + reach_hz[:, None] * np.linspace(-1, 1, _BINS_PER_NODE)
    lowest_hz, highest_hz = frequencies_hz[[0, -1]]
    mirrored_hz = highest_hz - np.abs(highest_hz - (lowest_hz + np.abs(around_hz - lowest_hz)))
    return nodes_hz, np.median(values[np.searchsorted(frequencies_hz[:-1], mirrored_hz)], axis=1) + 1e-300


def _passband_start(floor: RealArray) -> int:
    """The first node past a steep rise; 0 where there is none.

    A Butterworth filter that is run both ways passes `1 / (1 + x)^2` of the power, where x is a power of the
    frequency. That is a 400th at x = 19 and a quarter at x = 1. As far again beyond, in log frequency, x is
    1/19, and 95% of the amplitude is left, whatever the filter's order.
    """
    for stopped in reversed(range(len(floor) - 1)):
        ahead = floor[stopped : stopped + _ROLL_OFF_NODES]
        behind = floor[max(stopped - _NODES_PER_OCTAVE // 2, 0) : stopped + 1]  # or it is only a notch
        if ahead.max() < _STOPPED * behind.max():
            continue
        start = len(ahead)
        for _ in range(3):  # the noise is measured ever nearer to the corner
            level = ahead[: start + 1].max()
            corner, deep = (int(np.argmax(ahead >= level / factor)) for factor in (_CORNER, _STOPPED))
            start = 2 * corner - deep + 1
        return stopped + start
    return 0
