"""What the data hold: a signal, something that the model does not fit, a lone transient, or nothing.

ln B alone cannot say, since it weighs the model against Gaussian noise only, and any loud glitch beats that.
docs/verdicts.md gives the thresholds with the rates that they were set from.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.detector.conditioning.excess_power import Box, loudest_boxes, sensitive_band_hz
from wavesmith.detector.conditioning.inpainting import inpainted
from wavesmith.detector.conditioning.transients import NEAR_TRIGGER_S
from wavesmith.detector.network import Network, weighted_quantile
from wavesmith.waveform.modes import power

STANDS_OUT = 3.0  # ln B of the network
HEARD_SNR = 3.5  # of the coherent fit, in one detector
HEARD_ALONE = 5.0  # ln B of one detector
CONFIRMING = 3.0  # ln B of the network, less that of the loudest detector
CONTRADICTING, CONTRADICTING_GOOD_FIT = -2.0, -4.0  # the same; a good fit takes more to overrule
INCOHERENT = -3.0  # ln B of the network, less that of every detector alone
LEFT_SIGMA = 5.5


@dataclass(frozen=True)
class _Leftovers:
    """What the best fit leaves near the signal."""

    by_detector: list[Box]
    worst: Box
    worst_in: tuple[int, ...]


def judge(
    network: Network, best_strain: ComplexArray, log_bayes_factor: float, alone: RealArray
) -> dict[str, Any]:
    """The summary's entries. `alone` holds each detector's own ln B."""
    fit = best_strain * network.whitener
    optimal = np.sqrt(power(fit))
    matched = np.vecdot(fit, network.whitened).real / (optimal + 1e-300)
    left = _leftovers(network, fit)
    is_left = np.array([box.sigma >= LEFT_SIGMA for box in left.by_detector])
    clean = left.worst.sigma < LEFT_SIGMA
    # Each detector holds a transient of its own or only noise, whichever suits it better.
    coherence = log_bayes_factor - float(np.maximum(alone, 0).sum())
    support = log_bayes_factor - max(float(alone.max()), 0.0)

    # Where the fit has a signal and the data have none, what is left is the fit itself.
    imposed = (matched < HEARD_SNR) & (optimal - matched > LEFT_SIGMA)
    heard = (is_left & ~imposed) | (alone >= HEARD_ALONE)
    if log_bayes_factor >= STANDS_OUT:
        heard[matched.argmax()] = True
    confirmed = support >= CONFIRMING and (matched >= HEARD_SNR).sum() > 1
    if confirmed:
        heard |= matched >= HEARD_SNR
        verdict = "signal" if clean and coherence > INCOHERENT else "poor-fit"
    elif heard.sum() > 1 or (len(left.worst_in) > 1 and not clean and not heard.any()):
        verdict = "poor-fit"
    elif heard.any():
        against = support <= (CONTRADICTING_GOOD_FIT if clean else CONTRADICTING)
        verdict = "glitch" if against and alone.max() >= HEARD_ALONE else "unconfirmed"
    else:
        verdict = "noise"

    def described(box: Box) -> dict[str, Any]:
        return {
            "snr": box.snr,
            "sigma": box.sigma,
            "gps": [network.trigger_gps + time_s for time_s in box.times_s],
            "band_hz": list(box.band_hz),
        }

    return {
        "verdict": verdict,
        "detectors": {
            name: {
                "snr": float(matched[row]),
                "optimal_snr": float(optimal[row]),
                "log_bayes_factor": float(max(alone[row], 0.0)),
                "heard": bool(heard[row]),
                "residual_snr": box.snr if is_left[row] else 0.0,
                "residual_sigma": box.sigma,
            }
            for row, (name, box) in enumerate(zip(network.detectors, left.by_detector, strict=True))
        },
        "log_coherence_ratio": coherence,
        "residual": None
        if clean
        else {"detectors": [network.detectors[row] for row in left.worst_in], **described(left.worst)},
    }


def _leftovers(network: Network, fit: ComplexArray) -> _Leftovers:
    """The residual is searched as it is, and again with the fit's chirp taken out of its phase.

    That gathers what lies along a long inspiral into one short box.
    """
    rows = range(len(fit))
    groups = [group for size in sorted({1, 2, len(fit)}) for group in combinations(rows, size)]
    residual = inpainted(network, network.whitened - fit, network.holes)
    density = (np.abs(fit) ** 2).sum(axis=0)
    low_hz, high_hz = (weighted_quantile(network.frequencies_hz, density, share) for share in (0.01, 0.99))
    sensitive_hz = sensitive_band_hz(network, 0.01)
    band_hz = (min(low_hz, sensitive_hz[0]), max(high_hz, sensitive_hz[1]))
    span_s = _span_s(network, fit)
    boxes = loudest_boxes(network, residual, groups, band_hz, span_s)
    along = loudest_boxes(network, residual * np.exp(-1j * np.angle(fit)), groups, band_hz, (-0.05, 0.05))
    boxes = [
        Box(other.sigma, other.snr, span_s, other.band_hz) if other.sigma > box.sigma + 0.5 else box
        for box, other in zip(boxes, along, strict=True)
    ]
    # A lone transient is named with its own detector, though a sum may be slightly louder by chance.
    worst = max(range(len(groups)), key=lambda at: boxes[at].sigma - 0.3 * len(groups[at]))
    return _Leftovers(boxes[: len(fit)], boxes[worst], groups[worst])


def _span_s(network: Network, fit: ComplexArray) -> tuple[float, float]:
    """The prior on time, and as long before and after it as the fit lasts."""
    times_s = network.times_s(fit.shape[1])
    order = np.argsort(times_s)
    arriving = (np.abs(np.fft.ifft(fit)) ** 2).sum(axis=0)[order]
    start_s, end_s = (weighted_quantile(times_s[order], arriving, share) for share in (0.05, 0.95))
    return min(start_s, -NEAR_TRIGGER_S), max(end_s, NEAR_TRIGGER_S)
