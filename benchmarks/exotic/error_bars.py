"""Whether `model.amplitude_error` covers the true error between the runs of the synthetic families of bursts.

python -m benchmarks.exotic.error_bars
"""

import numpy as np

import wavesmith as ws
from benchmarks.exotic.catalogs import FURTHER, HELD_OUT, INSPIRALS, SPANS, healthy
from benchmarks.exotic.later import flybys


def ratios(family, seed: int) -> list[float]:
    """The true error over the stated one, at ten points."""
    sample = healthy(family, seed, most_runs=40)
    model, found = ws.build(sample.catalog, modes=[(2, 2)]), []
    for point in model.space.spread(10):
        where = dict(zip(model.parameters, point.tolist(), strict=True))
        actual = np.linalg.norm(model.modes(**where)[2, 2]) / np.linalg.norm(sample.truth(point)) - 1
        found.append(abs(actual) / model.amplitude_error(**where))
    return found


if __name__ == "__main__":
    # The norm of an inspiral, or of a memory step, depends on the window.
    families = [family for family in SPANS if family not in {*INSPIRALS, flybys, *FURTHER, *HELD_OUT}]
    values = np.concatenate([ratios(family, 2000 + index) for index, family in enumerate(families * 2)])
    print(f"{len(values)} points of {2 * len(families)} catalogs")
    print(f"true over stated error: median {np.median(values):.2f}; {np.mean(values < 3):.0%} below 3")
