"""A quick matched filter over a few seconds, for a signal that lies beside the given time.

It only proposes times. A whole analysis at each of them decides.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.detector.network import TIME_REACH_S, Network
from wavesmith.surrogate.model import WaveformFamily
from wavesmith.waveform.fft_plans import fast_size
from wavesmith.waveform.modes import power
from wavesmith.waveform.units import SOLAR_MASS_S

SEARCH_REACH_S = 2.2
SEARCH_HIGHEST_HZ = 400.0
_SHAPES = 6  # of waveform, at each mass
_MISMATCH_STEP = 0.15  # between neighbouring masses
_COINCIDENT_S = 0.015  # a cell of time; with its neighbours it covers the light's travel
_LEAST_SNR = 7.0
_MOST_UNEQUAL = 4.0  # the SNRs of a coincidence


def times_beside(templates: Iterable[ComplexArray], network: Network) -> tuple[float | None, float | None]:
    """The times of the loudest coincidence and of the loudest thing of all, in seconds from the trigger.

    Each is None where it is quiet, or well inside the prior on time.
    """
    size = fast_size(1.5 * len(network.frequencies_hz))
    times_s = network.times_s(size)
    order = np.argsort(times_s)
    order = order[np.abs(times_s[order]) <= SEARCH_REACH_S]
    cells = np.arange(0, len(order), max(round(_COINCIDENT_S * size / network.duration_s), 1))
    weights = (network.whitener / network.whitener.max()).astype(np.float32)
    data = (network.whitened * weights * size).astype(np.complex64)

    ranks = np.zeros((2, len(cells)))
    for template in templates:
        norms = weights**2 @ np.abs(template) ** 2 + 1e-30
        series = np.fft.ifft(data * template.conj().astype(np.complex64), size)[:, order]
        squared = np.maximum.reduceat(np.abs(series), cells, axis=1) ** 2 / norms[:, None]
        padded = np.pad(squared, ((0, 1), (1, 1)))
        near = np.maximum(np.maximum(padded[:, :-2], padded[:, 2:]), padded[:, 1:-1])
        first, second = squared.max(axis=0), np.sort(near, axis=0)[-2]
        second = np.minimum(first, second)
        # A glitch in one detector gains nothing as a coincidence by being loud.
        coincident = (np.minimum(first, 2 * second) + second) * (first < _MOST_UNEQUAL**2 * second)
        ranks = np.maximum(ranks, [coincident, first + second])
    best_s = times_s[order[cells]][ranks.argmax(axis=1)] + _COINCIDENT_S / 2
    coincident_s, loudest_s = (
        float(time_s) if rank > _LEAST_SNR**2 and abs(time_s) > 0.7 * TIME_REACH_S else None
        for time_s, rank in zip(best_s, ranks.max(axis=1), strict=True)
    )
    return coincident_s, loudest_s


def family_bank(
    sources: Sequence[WaveformFamily], network: Network, masses: tuple[float, float]
) -> Iterator[ComplexArray]:
    """Dominant modes, where they are trusted, scaled to a peak of 1."""
    frequencies_hz, whitener = network.frequencies_hz, np.linalg.norm(network.whitener, axis=0)
    for source in sources[:: math.ceil(len(sources) / _SHAPES)]:
        points = (
            source.space.spread(_SHAPES * len(source.space.names)) if source.space.names else np.empty((1, 0))
        )
        rows = source.transform.prepared(source.dominant_mode, source.waveforms(points)[source.dominant_mode])
        # Either part holds the whole waveform, unless the mode does not rotate.
        parts = np.where((power(rows.real) >= power(rows.imag))[:, None], rows.real, rows.imag)
        spectra, mass = source.transform.spectra(parts), masses[0]
        while 0 < mass <= masses[1]:
            mf = frequencies_hz * (mass * SOLAR_MASS_S)
            templates = spectra.strain(mf).T * (mf >= source.lowest_trusted_mf)
            yield from templates / (np.abs(templates).max(axis=1, keepdims=True) + 1e-300)
            changed = spectra.strain(1.001 * mf)[:, 0] * (mf >= source.lowest_trusted_mf)
            mass *= _mass_ratio(templates[0] * whitener, changed * whitener, frequencies_hz, 0.001)


def _mass_ratio(
    template: ComplexArray, changed: ComplexArray, frequencies_hz: RealArray, step: float
) -> float:
    """To the next mass, from what a `step` in ln M changes beyond the amplitude, the phase and the time."""
    free = np.column_stack([template, template * frequencies_hz / frequencies_hz.mean()])
    left = changed - free @ np.linalg.lstsq(free, changed)[0]
    mismatch = power(left) / (2 * power(template) + 1e-300)
    return 1 + float(np.clip(step * np.sqrt(_MISMATCH_STEP / (mismatch + 1e-300)), 0.002, 0.25))
