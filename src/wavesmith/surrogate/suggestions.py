"""Where to simulate next: the points that most lower the model's worst expected errors.

A Gaussian process's variance does not depend on what a new run will show, only on where it is. So the
effect of each candidate c is known beforehand: the variance at x falls by `C(x, c)^2 / (C(c, c) + noise)`,
with C the covariance given the runs (Cohn, Neural Networks 9, 1071). Several are chosen one after another.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.parallel import own_threads
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.model_file import load_model
from wavesmith.surrogate.uncertainty import as_mismatch
from wavesmith.waveform.modes import power

_MOST_SUGGESTIONS = 200
_WEIGHT_ON_WORST = 2  # errors are averaged to this power
_MOST_PROCESSES = 10
_EDGE_STRIP = 0.06  # of a range: candidates so near to the edge get a twin on it


@dataclass(frozen=True)
class Suggestion:
    """Errors are expected mismatches, or relative in amplitude. Those "after" include earlier suggestions."""

    parameters: dict[str, float]
    error_here: float
    worst_error_before: float
    worst_error_after: float
    mean_error_after: float
    amplitude_error_here: float
    worst_amplitude_error_before: float
    worst_amplitude_error_after: float


def suggest(model: Model | str | Path, n: int = 5) -> list[Suggestion]:
    """The next `n` simulations, in order, inside the model's domain."""
    if not 1 <= n <= _MOST_SUGGESTIONS:
        raise InputError(f"-n is {n}. Ask for 1 to {_MOST_SUGGESTIONS} suggestions.")
    model = model if isinstance(model, Model) else load_model(model)
    with own_threads():
        return _greedy(model, _candidates(model), n)


def _candidates(model: Model) -> RealArray:
    """An even filling, with more on the boundary, where a fit has neighbours on one side only."""
    space = model.space
    inner = space.spread(400 if len(space.names) == 1 else 900)
    if not space.fills_box:
        near = inner[space.depth(inner) < _EDGE_STRIP]
        depths, nudges = space.depth(near)[:, None], 1e-7 * np.diag(space.upper - space.lower)
        inwards = (np.column_stack([space.depth(near + nudge) for nudge in nudges]) - depths) / 1e-7
        steps = (depths - 1e-4) * inwards / power(inwards)[:, None]
        inner = np.vstack([inner, near - steps * (space.upper - space.lower)])
    return inner[space.contains(inner)]


def _greedy(model: Model, points: RealArray, count: int) -> list[Suggestion]:
    uncertainty, powers = model.uncertainty, model.dominant_power(points)
    variance = uncertainty.variance(points)
    # Half the squared distance between two waveforms, over their power, is the sum of these two.
    errors = np.array(
        [uncertainty.mismatch(points, powers), model.amplitude_error_at(points, powers) ** 2 / 2]
    )
    scale = errors / as_mismatch(variance, powers)

    # Only the processes with the most to lose are followed; the others' variance stays as it is.
    processes, explained = uncertainty.processes, list(uncertainty.explained(points))
    left = [each.variance_left(known).mean() for each, known in zip(processes, explained, strict=True)]
    followed = [
        (processes[index], processes[index].prior(points, points) - explained[index].T @ explained[index])
        for index in np.argsort(left)[-_MOST_PROCESSES:]
    ]

    suggestions, taken = [], np.zeros(len(points), bool)
    for _ in range(count):
        # Row: the candidate that is run. Column: the point whose variance falls.
        spreads = [np.maximum(np.diag(covariance), 0) + process.noise for process, covariance in followed]
        fall = sum(
            covariance**2 / spread[:, None] for (_, covariance), spread in zip(followed, spreads, strict=True)
        )
        remaining = np.maximum(variance - fall, 1e-3 * variance)
        costs = np.mean((scale.sum(axis=0) * as_mismatch(remaining, powers)) ** _WEIGHT_ON_WORST, axis=1)
        best = int(np.where(taken, np.inf, costs).argmin())
        for (_, covariance), spread in zip(followed, spreads, strict=True):
            covariance -= np.outer(covariance[best], covariance[best] / spread[best])
        variance, taken[best] = remaining[best], True
        after = np.minimum(scale * as_mismatch(variance, powers), errors)
        where = dict(zip(model.space.names, points[best].tolist(), strict=True))
        mismatches = (errors[0, best], errors[0].max(), after[0].max(), after[0].mean())
        amplitudes = np.sqrt([2 * errors[1, best], 2 * errors[1].max(), 2 * after[1].max()])
        suggestions.append(Suggestion(where, *map(float, (*mismatches, *amplitudes))))
        errors = after
    return suggestions
