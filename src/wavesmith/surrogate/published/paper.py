"""The Proca paper's recipe (arXiv:2404.01395, sections II.2 and III.4), which all its encoders share."""

from collections.abc import Sequence

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith._util.progress import announce
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.fit.exact_fits import interpolate
from wavesmith.surrogate.fit.settings import NETWORKS, Settings
from wavesmith.surrogate.prepare.alignment import GridRule
from wavesmith.surrogate.prepare.training_set import BRIEF_SPAN_M, TrainingSet
from wavesmith.surrogate.published import ENCODERS
from wavesmith.surrogate.published.decoding import DecodedMode, DecodedModes, ScaledParameters
from wavesmith.waveform.landmarks.merger import gaussian_fit
from wavesmith.waveform.modes import Mode, label, power
from wavesmith.waveform.resampling import even_grid, resampled

_JUNK_BEFORE_M, _HALF_WINDOW_M = BRIEF_SPAN_M
_SAMPLES, _NETWORK_SAMPLES = 3001, 512
_COARSEST_NETWORK_STEP_M = 1.0


def paper_grid(method: str, window_given: bool) -> GridRule:
    """The paper's -150 to 150 M for head-on mergers. Runs that do not fit in it keep their span."""

    def grid(start: float, end: float, brief: bool) -> RealArray:
        if brief and not window_given:
            start, end = -_HALF_WINDOW_M, _HALF_WINDOW_M
        elif method not in NETWORKS:
            return even_grid(start, end)
        blocks = np.ceil((end - start) / _COARSEST_NETWORK_STEP_M / _NETWORK_SAMPLES)
        return np.linspace(start, end, int(blocks) * _NETWORK_SAMPLES if method in NETWORKS else _SAMPLES)

    return grid


def without_early_junk(training: TrainingSet) -> None:
    """The paper zeroes psi4 before -100 M; strain is held at its value there, to leave no step."""
    early = training.times < _JUNK_BEFORE_M
    for rows in training.modes.values():
        rows[:, early] = 0 if training.quantity == "psi4" else rows[:, [early.sum()]]


def centred(training: TrainingSet, mode: Mode) -> tuple[ComplexArray, RealArray]:
    """Each run's mode with its fit `A exp(-((t - t0) / s)^2)` moved to 0 and scaled to 1; and (t0, A)."""
    times, rows = training.times, training.modes[mode]
    amplitudes = np.abs(rows)
    heard = amplitudes.any(axis=1)
    # A Gaussian describes neither an inspiral, nor several bursts, nor a memory step.
    if not training.brief or np.any(amplitudes[heard, -1] > 0.2 * amplitudes[heard].max(axis=1)):
        fits = np.column_stack([np.zeros(len(rows)), np.sqrt(power(rows) / len(times))])
    else:
        fits = np.array([gaussian_fit(times, amplitude, 0.0)[:2] for amplitude in amplitudes])
        fits[:, 0] *= mode != training.dominant  # its centre defines t = 0
        rows = resampled(times, rows, times + fits[:, :1])
    # A run in which the mode vanishes lends it neither a shape nor a centre: it takes its neighbour's.
    distances = np.linalg.norm(training.points[:, None] - training.points[heard], axis=2)
    lender = np.flatnonzero(heard)[distances.argmin(axis=1)]
    return rows[lender] / fits[lender, 1:], np.column_stack([fits[lender, 0], fits[:, 1]])


def fit_paper(
    training: TrainingSet, space: ParameterSpace, subsets: Sequence[IndexArray], trials: Sequence[Settings]
) -> list[list[DecodedModes]]:
    """For each of `trials`, which are of one method, an independent fit to each subset of the runs."""
    fits = [[DecodedModes(training.times, {}) for _ in subsets] for _ in trials]
    scaled = ScaledParameters(space)
    for mode in training.modes:
        announce(f"Fitting mode {label(mode)}")
        rows, centres_and_heights = centred(training, mode)
        for index, runs in enumerate(subsets):
            points = training.points[runs]
            placement = interpolate(space, points, centres_and_heights[runs])
            encodings = ENCODERS[trials[0].method].encode(rows[runs], scaled(points), trials, label(mode))
            for of_trial, (latent, decoder) in zip(fits, encodings, strict=True):
                translator = scaled if latent is None else interpolate(space, points, latent)
                of_trial[index].modes[mode] = DecodedMode(translator, decoder, placement)
    return fits
