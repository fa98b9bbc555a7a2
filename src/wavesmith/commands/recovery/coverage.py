"""Whether a posterior holds the truth that was injected.

No central interval can hold a truth on the edge of the prior, as at a mass ratio of 1. There the posterior
must reach the edge instead: its density must be as high, against its peak, as a Gaussian's is at the end of
its 90% interval.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.inference.priors import Prior
from wavesmith.inference.summary import own_columns
from wavesmith.surrogate.model import Model

_ON_EDGE = 2e-3  # of the range: runs that were set up on an edge are measured to be this far from it
_LEAST_DENSITY = math.exp(-(1.645**2) / 2)


def edges_reached(
    model: Model, prior: Prior, truth: Mapping[str, float], posterior: Mapping[str, RealArray]
) -> dict[str, bool]:
    """For each parameter whose truth is on an edge of the prior, whether the posterior reaches that edge."""
    ranges = {name: (each.lower, each.upper) for name, each in prior.by_name().items()}
    derived = own_columns(model, dict(zip(prior.space.names, prior.sample_points[:2000].T, strict=True)))
    reached = {}
    for name in (ranges | derived).keys() & truth.keys() & posterior.keys():
        lower, upper = ranges.get(name) or (derived[name].min(), derived[name].max())
        for edge, inwards in ((lower, 1), (upper, -1)):
            depth = inwards * (truth[name] - edge)
            near = _ON_EDGE * (upper - lower if name in derived else edge)
            # A derived column is interpolated, so the run's own value may lie beyond its range.
            if depth <= near and (depth >= -near or name not in ranges):
                reached[name] = reaches_edge(inwards * (posterior[name] - edge))
    return dict(sorted(reached.items()))


def reaches_edge(depths: RealArray) -> bool:
    """From how far inside the edge each sample is. The kernel estimate is reflected in the edge."""
    width = max(float(depths.std()), 1e-300) * len(depths) ** -0.2  # Scott's rule
    places = np.append(0.0, np.quantile(depths, np.linspace(0.02, 0.98, 49)))[:, None]
    density = np.exp(-(((places - np.append(depths, -depths)) / width) ** 2) / 2).sum(axis=1)
    return bool(density[0] >= _LEAST_DENSITY * density.max())


def holds_truth(injection: Mapping[str, Any], name: str) -> bool:
    interval = injection["parameters"][name]
    inside = interval["lower"] <= injection["truth"][name] <= interval["upper"]
    return inside or injection["on_edge"].get(name, False)


def truth_on_edge_remarks(injections: Sequence[Mapping[str, Any]]) -> list[str]:
    on_edge = [f"{each['run']} ({', '.join(each['on_edge'])})" for each in injections if each["on_edge"]]
    remark = (
        f"The truth is on the edge of the prior for {', '.join(on_edge)}. No central interval can hold it "
        "there, so it counts as held where the posterior reaches that edge."
    )
    return [remark] if on_edge else []
