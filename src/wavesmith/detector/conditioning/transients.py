"""Finding the loud transients that are no part of the signal: the loudest `Box` goes, again and again."""

import math
from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import ComplexArray
from wavesmith.detector.conditioning.excess_power import Box, loudest_boxes, sensitive_band_hz
from wavesmith.detector.conditioning.inpainting import MOST_SAMPLES, hole_samples, inpainted
from wavesmith.detector.network import TIME_REACH_S, Hole, Network, weighted_quantile
from wavesmith.waveform.resampling import ramp

NEAR_TRIGGER_S = 1.5 * TIME_REACH_S  # where the merger may be, in any detector
LOUD_SIGMA = 6.0
_MARGIN_S = 0.03
_MOST_BOXES = 12


def transients_away(network: Network) -> list[Hole]:
    """Those that keep clear of the trigger, and that no second detector shares."""
    band_hz = sensitive_band_hz(network, 0.002)
    rows = range(len(network.detectors))
    boxes = loudest_boxes(network, network.whitened, [[row] for row in rows], band_hz)
    loud = [row for row in rows if boxes[row].sigma >= LOUD_SIGMA]
    found = [hole for row in loud for hole in _transients_in(network.only(row), boxes[row], band_hz)]
    return [
        hole
        for hole in found
        if not _at_trigger(hole)
        and not any(other.detector != hole.detector and _alike(hole, other) for other in found)
    ]


def transient_remarks(network: Network) -> list[str]:
    return [
        f"{hole.detector}: a transient of SNR {hole.transient_snr:.0f} was taken out, by inpainting from GPS "
        f"{network.trigger_gps + hole.start_s:.2f} to {network.trigger_gps + hole.end_s:.2f}."
        for hole in network.holes
        if hole.transient_snr
    ]


def _transients_in(network: Network, box: Box, band_hz: tuple[float, float]) -> list[Hole]:
    """In one detector. Boxes are taken out, from `box`, the loudest, down, and neighbours merge."""
    name, holes = network.detectors[0], list[Hole]()
    gaps = [hole for hole in network.holes if hole.detector == name]
    left = network.whitened
    for _ in range(_MOST_BOXES):
        start_s, end_s = _core_s(network, left[0], box)
        new = Hole(name, start_s - _MARGIN_S, end_s + _MARGIN_S)
        joined = [new, *(hole for hole in holes if hole.overlaps(new.start_s, new.end_s))]
        merged = Hole(name, min(hole.start_s for hole in joined), max(hole.end_s for hole in joined))
        grown = [*(hole for hole in holes if hole not in joined), merged]
        to_inpaint = gaps + [hole for hole in grown if not _at_trigger(hole)]
        if len(hole_samples(network, to_inpaint)) > MOST_SAMPLES:
            break
        holes = grown
        left = _without(network, gaps, holes)
        [box] = loudest_boxes(network, left, [[0]], band_hz)
        if box.sigma < LOUD_SIGMA:
            break
    return [replace(hole, transient_snr=_snr_in(network, hole, band_hz)) for hole in holes]


def _core_s(network: Network, whitened: ComplexArray, box: Box) -> tuple[float, float]:
    """When most of the box's excess arrives. A loud transient's box also holds the whitening's ringing."""
    in_band = (network.frequencies_hz >= box.band_hz[0]) & (network.frequencies_hz <= box.band_hz[1])
    times_s = network.times_s(size := 2 * len(whitened))
    inside = np.flatnonzero((times_s >= box.times_s[0]) & (times_s <= box.times_s[1]))
    inside = inside[np.argsort(times_s[inside])]
    if len(inside) < 2:
        return box.times_s
    powers = np.abs(np.fft.ifft(whitened * in_band, size)[inside] * size) ** 2 / in_band.sum()
    excess = np.maximum(powers - 2, 1e-9)
    return weighted_quantile(times_s[inside], excess, 0.05), weighted_quantile(times_s[inside], excess, 0.95)


def _without(network: Network, gaps: list[Hole], holes: list[Hole]) -> ComplexArray:
    """The whitened data. What lies at the trigger stays in the end, so here a quick gate serves for it."""
    away = [hole for hole in holes if not _at_trigger(hole)]
    series = np.fft.ifft(inpainted(network, network.whitened, gaps + away) if away else network.whitened)
    times_s = network.times_s(series.shape[1])
    for hole in filter(_at_trigger, holes):
        series *= ramp(np.maximum(hole.start_s - times_s, times_s - hole.end_s) / _MARGIN_S)
    return np.fft.fft(series)


def _at_trigger(hole: Hole) -> bool:
    return hole.overlaps(-NEAR_TRIGGER_S, NEAR_TRIGGER_S)


def _snr_in(network: Network, hole: Hole, band_hz: tuple[float, float]) -> float:
    held = network.whitened - _without(network, [], [hole])
    [box] = loudest_boxes(network, held, [[0]], band_hz, (hole.start_s, hole.end_s))
    return max(box.snr, 1.0)


def _alike(first: Hole, second: Hole) -> bool:
    """As one wave in two detectors would be. A far louder transient is not the other's counterpart."""
    ratio = (first.transient_snr or 1.0) / (second.transient_snr or 1.0)
    return first.overlaps(second.start_s, second.end_s) and abs(math.log(ratio)) < math.log(5)
