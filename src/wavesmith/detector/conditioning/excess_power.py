"""The box in time and frequency that holds the most power beyond noise (Anderson et al., gr-qc/0008066).

In whitened Gaussian noise, the power P in a box follows a chi-squared law with `n = 2 x duration x bandwidth`
degrees of freedom, and a burst inside it adds its SNR squared. Boxes of every size are ranked by
`sigma^2 = P - n - n ln(P / n)`, which is twice the log likelihood ratio of a free variance in the box.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.detector.network import Network
from wavesmith.waveform.fft_plans import fast_size

_LONGEST_S = 1.0
_BELOW_VIOLIN_MODES_HZ = 480.0
_NOISE_LEVELS = (1.05, 1.5)  # the least and the most that is allowed for


@dataclass(frozen=True)
class Box:
    sigma: float = 0.0
    snr: float = 0.0
    times_s: tuple[float, float] = (0.0, 0.0)  # from the trigger
    band_hz: tuple[float, float] = (0.0, 0.0)


def loudest_boxes(
    network: Network,
    whitened: ComplexArray,
    groups: Sequence[Sequence[int]],
    band_hz: tuple[float, float],
    during_s: tuple[float, float] = (-math.inf, math.inf),
) -> list[Box]:
    """For each group of detectors, whose powers are summed. The middle of a box lies in `during_s`."""
    members = np.array([[row in group for row in range(len(whitened))] for group in groups], float)
    levels = _noise_levels(network, whitened)[:, None]
    loudest = [Box()] * len(groups)
    for band in _bands(network, *band_hz):
        count = band.stop - band.start
        size = fast_size(2 * count)
        step_s, times_s = network.duration_s / size, network.times_s(size)
        order = np.argsort(times_s)
        order = order[
            (times_s[order] > during_s[0] - _LONGEST_S) & (times_s[order] < during_s[1] + _LONGEST_S)
        ]
        envelope = np.fft.ifft(whitened[:, band], size)[:, order]
        power = members @ ((envelope.real**2 + envelope.imag**2) / levels) * (size**2 / count)
        gathered = np.hstack([np.zeros((len(groups), 1)), np.cumsum(power, axis=1)])
        freedom = 2 * members @ (network.whitener[:, band] > 0).mean(axis=1) + 1e-9
        for length in (1, *2 ** np.arange(2, math.log2(_LONGEST_S / step_s) + 1e-9).astype(int)):
            middles_s = times_s[order[: max(len(order) - length + 1, 0)]] + (length - 1) * step_s / 2
            first, last = np.searchsorted(middles_s, (during_s[0] - step_s / 2, during_s[1] + step_s / 2))
            if first >= last:
                continue
            sums = gathered[:, first + length : last + length] - gathered[:, first:last]
            independent = max(length * count / size, 1.0)
            for index, at in enumerate(sums.argmax(axis=1).tolist()):
                held, expected = sums[index, at] * independent / length, freedom[index] * independent
                if held <= expected:
                    continue
                sigma = math.sqrt(max(held - expected - expected * math.log(held / expected), 0.0))
                if sigma > loudest[index].sigma:
                    middle_s, half_s = float(middles_s[first + at]), float(max(length, 2) * step_s / 2)
                    loudest[index] = Box(
                        sigma,
                        math.sqrt((held - expected) * levels[list(groups[index])].mean()),
                        (middle_s - half_s, middle_s + half_s),
                        network.within(band).band_hz,
                    )
    return loudest


def _noise_levels(network: Network, whitened: ComplexArray) -> RealArray:
    """The median power where the window is flat. A slightly low PSD would pass for a burst in large boxes."""
    times_s, ramp_s = network.times_s(whitened.shape[1]), min(1.0, network.duration_s / 4)
    end_s = network.after_trigger_s
    flat = (times_s > end_s - network.duration_s + ramp_s) & (times_s < end_s - ramp_s)
    medians = np.median(np.abs(np.fft.ifft(whitened, norm="ortho")[:, flat]) ** 2, axis=1)
    return np.clip(medians / (2 * math.log(2) * (network.whitener > 0).mean(axis=1) + 1e-9), *_NOISE_LEVELS)


def sensitive_band_hz(network: Network, share: float) -> tuple[float, float]:
    """Without the lowest `share` of an inspiral's SNR squared, and below the mirrors' violin modes.

    Outside it the noise is least like its PSD, and has least to do with a signal.
    """
    lowest_hz = network.sensitivity_quantile_hz(share)
    return lowest_hz, max(_BELOW_VIOLIN_MODES_HZ, 4 * lowest_hz)


def _bands(network: Network, lowest_hz: float, highest_hz: float) -> Iterator[slice]:
    """From half an octave wide to the whole band, each overlapping the next."""
    highest_hz = min(highest_hz, network.band_hz[1])
    steps = max(round(2 * math.log2(highest_hz / lowest_hz)), 1)
    edges = np.searchsorted(network.frequencies_hz, np.geomspace(lowest_hz, highest_hz, steps + 1)).tolist()
    for width in sorted({min(width, steps) for width in (1, 2, 4, 7, steps)}):
        for first in sorted({*range(0, steps - width, max(width // 2, 1)), steps - width}):
            if edges[first + width] - edges[first] >= 4:
                yield slice(edges[first], edges[first + width])
