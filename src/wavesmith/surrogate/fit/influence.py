"""What a doubted run does to a fit: whether the runs around it are better predicted without it."""

from collections.abc import Mapping

import numpy as np

from wavesmith._util.parallel import thread_map
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.fit.auto import prediction_errors
from wavesmith.surrogate.prepare.training_set import TrainingSet
from wavesmith.waveform.modes import Mode

_RUNS_FITTED = 30  # for each parameter
_UNSEEN = 1e-7  # of a run's power: no detector tells errors below it apart


def harm_done(
    training: TrainingSet, space: ParameterSpace, doubted: Mapping[str, Mode | None]
) -> dict[str, float]:
    """For each doubted run, the factor by which it raises its neighbours' leave-one-out errors in that mode.

    A healthy run lowers them. The other doubted runs take no part, so that none can hide behind another.
    """
    places, dimensions = space.embedded(training.points), len(space.names)
    trusted = np.flatnonzero([name not in doubted for name in training.names])

    def harm(name: str) -> float:
        run, mode = training.names.index(name), doubted[name] or training.dominant
        mode = mode if mode in training.modes else (mode[0], -mode[1])
        nearest = trusted[np.argsort(np.linalg.norm(places[trusted] - places[run], axis=1), kind="stable")]
        nearest = nearest[: _RUNS_FITTED * dimensions]
        if mode not in training.modes or len(nearest) < dimensions + 3:
            return 1.0
        judged, of_mode = min(2 * dimensions + 2, len(nearest)), training.only(mode)
        without = prediction_errors(of_mode.subset(nearest), space)[:judged]
        with_it = prediction_errors(of_mode.subset(np.append(nearest, run)), space)[:judged]
        ratios = np.log(np.maximum(with_it, _UNSEEN) / np.maximum(without, _UNSEEN))
        return float(np.exp(np.nanmean(ratios))) if np.isfinite(ratios).any() else 1.0

    return dict(zip(doubted, thread_map(harm, doubted), strict=True))
