"""Taking stretches of time out of the data without disturbing the rest (Zackay et al., arXiv:1908.05644).

Zeroing a stretch would spread the loud low frequencies and the lines over the whole band. Instead the strain
in the holes is left free, and set to the values that make the whitened data least. With A the holes' samples
and C the noise's covariance, that is `d - A (A' C^-1 A)^-1 A' C^-1 d`. Then `C^-1 d` is zero in the holes,
and what they held has no part in `<d|h>`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray
from wavesmith.detector.network import Hole, Network
from wavesmith.waveform.fft_plans import fast_size

MOST_SAMPLES = 6000  # in one detector's holes: the cost is their cube
_OVERSAMPLING = 1.08
_RIDGE = 1e-10  # lets a hole hold 1e5 times the noise of the quietest frequencies


def with_holes(network: Network, holes: Sequence[Hole]) -> Network:
    if not holes:
        return network
    every = (*network.holes, *holes)
    changed = [hole for hole in every if hole.detector in {each.detector for each in holes}]
    whitened = inpainted(network, network.whitened, changed)
    return replace(network, strain=network.unwhitened(whitened), holes=every)


def inpainted(network: Network, whitened: ComplexArray, holes: Sequence[Hole]) -> ComplexArray:
    """`whitened` is laid out like `network.strain`."""
    size, bins, whitened = _size(network), network.bins, whitened.copy()
    for row, name in enumerate(network.detectors):
        samples = hole_samples(network, [hole for hole in holes if hole.detector == name])
        if not len(samples) or not network.whitener[row].any():
            continue
        weight = network.whitener[row] / network.whitener[row].max()
        spectra = np.zeros((2, size // 2 + 1), complex)
        spectra[:, bins] = weight**2, weight * whitened[row]
        inverse_covariance, overwhitened = np.fft.irfft(spectra)
        inverse_covariance[0] *= 1 + _RIDGE
        filling = np.zeros(size)
        filling[samples] = np.linalg.solve(
            inverse_covariance[samples[:, None] - samples], overwhitened[samples]
        )
        whitened[row] -= weight * np.fft.rfft(filling)[bins]
    return whitened


def hole_samples(network: Network, holes: Sequence[Hole]) -> IndexArray:
    """On a grid just fine enough for the band."""
    size = _size(network)
    rate_hz, inside = size / network.duration_s, np.zeros(size, bool)
    for hole in holes:
        inside[np.arange(round(hole.start_s * rate_hz) - 1, round(hole.end_s * rate_hz) + 2) % size] = True
    return np.flatnonzero(inside).astype(np.int32)


def _size(network: Network) -> int:
    return fast_size(2 * _OVERSAMPLING * (network.bins[-1] + 1))
