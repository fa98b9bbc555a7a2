"""What to do where the signal runs through a hole in the data.

The tables hold a template's whole norm, so a template that loses power in a hole is charged for it. A chirp
crosses the hole at low frequencies. Without those, in that detector, it loses nothing.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from wavesmith._util.arrays import ComplexArray
from wavesmith.detector.conditioning.inpainting import inpainted, with_holes
from wavesmith.detector.conditioning.pipeline import gap_error
from wavesmith.detector.network import Hole, Network, weighted_quantile
from wavesmith.waveform.modes import power

MOST_SIGNAL_LOST = 0.02  # of the SNR squared: the distance then moves by as much
_LEAST_KEPT = 0.3  # of a detector's SNR squared, above the frequency of the crossing


@dataclass(frozen=True)
class Crossing:
    hole: Hole
    lost_snr: float
    clear_above_hz: float | None  # None where too little of the signal lies above it


def crossings(network: Network, signal: ComplexArray) -> list[Crossing]:
    """The holes that take a share of `signal` that matters. Its band may start above the network's."""
    whitened = np.pad(signal, ((0, 0), (len(network.frequencies_hz) - signal.shape[1], 0))) * network.whitener
    found = []
    for hole in network.holes:
        row = network.detectors.index(hole.detector)
        lost = np.abs(whitened - inpainted(network, whitened, [hole]))[row] ** 2
        if lost.sum() > max(MOST_SIGNAL_LOST * power(whitened).sum(), 1.0):
            above_hz = math.ceil(weighted_quantile(network.frequencies_hz, lost, 0.95)) + 1
            kept = power(whitened[row, network.frequencies_hz >= above_hz]) / power(whitened[row])
            found.append(Crossing(hole, math.sqrt(lost.sum()), above_hz if kept > _LEAST_KEPT else None))
    return found


def clear_of(network: Network, transients: list[Hole], crossed: list[Crossing]) -> Network:
    """`network` without the `transients` that can go, and without the frequencies of the crossings."""
    psd, remarks = network.psd.copy(), []
    for crossing in crossed:
        hole, above_hz = crossing.hole, crossing.clear_above_hz
        where = f"near GPS {network.trigger_gps + (hole.start_s + hole.end_s) / 2:.2f}"
        # A transient that is no louder than the fit there was the signal itself.
        if hole.transient_snr and (above_hz is None or hole.transient_snr < 2 * crossing.lost_snr):
            transients = [each for each in transients if each != hole]
        elif above_hz is None:
            raise gap_error(hole.detector, f"most of the signal lies in a gap {where}")
        else:
            psd[network.detectors.index(hole.detector), network.frequencies_hz < above_hz] = np.inf
            remarks.append(
                f"{hole.detector}: the signal runs through a {'transient' if hole.transient_snr else 'gap'} "
                f"{where}, so the strain is not used below {above_hz:g} Hz."
            )
    # Inpainting comes first: beside a sharp edge of the band, it would take the signal there too.
    return replace(with_holes(network, transients), psd=psd, remarks=(*network.remarks, *remarks))
