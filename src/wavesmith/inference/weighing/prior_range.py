"""ln B under other shapes of the priors on mass and distance, over the same ranges.

Under a prior p' in place of p, `B' = B mean(p' / p)` over the posterior's samples.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np

from wavesmith.inference.distributions import Distribution
from wavesmith.inference.weighing.contest import FEW_SAMPLES, Entry, Round
from wavesmith.sampling.sampler import effective_size

SHAPES = {
    "total_mass": ("uniform", "log-uniform", "linear"),
    "luminosity_distance": ("comoving", "euclidean", "uniform"),
}
_SOUND = 0.02  # of the samples must keep a say


def prior_range(played: Round) -> Iterator[dict[str, Any]]:
    """One row for each pair of shapes; the first is of the priors as given."""
    priors = played.model.result.settings["priors"]
    given = {name: priors[name]["shape"] for name in SHAPES}
    options = [
        dict.fromkeys((given[name], *(() if given[name] == "fixed" else SHAPES[name]))) for name in SHAPES
    ]
    for pair in product(*options):
        shapes = dict(zip(SHAPES, pair, strict=True))
        changed = {name: shape for name, shape in shapes.items() if shape != given[name]}
        model, *rivals = (_under(each, changed) for each in (played.model, *played.rivals))
        rival = max(rivals)
        yield {**shapes, "log_bayes_factor": model[0] - rival[0], "sound": model[1] and rival[1]}


def _under(entry: Entry, shapes: Mapping[str, str]) -> tuple[float, bool]:
    """ln B against noise, and whether it is sound. A signal is sampled again where it would not be."""
    result, priors, log_weights = entry.result, {}, np.zeros(len(entry.result.posterior["phase"]))
    for name, shape in shapes.items():
        old = Distribution.from_description(name, result.settings["priors"][name])
        priors[name] = new = Distribution.chosen(name, (old.lower, old.upper, shape))
        log_weights += new.log_density(result.posterior[name]) - old.log_density(result.posterior[name])
    is_tied = any(set(names) & set(shapes) for names in result.settings.get("joint_priors", ()))
    sound = effective_size(log_weights) > _SOUND * len(log_weights) and not is_tied
    if not sound and result.verdict == "signal":
        return entry.again(priors, FEW_SAMPLES).result.log_bayes_factor, True
    return result.log_bayes_factor + float(np.logaddexp.reduce(log_weights)) - math.log(
        len(log_weights)
    ), sound
