"""What one corrupt run in the synthetic stand-in does to a model beside it, with screening and without.

python -m benchmarks.audit.neighbours
"""

import tempfile
import time
from dataclasses import replace

import numpy as np

import wavesmith as ws
from benchmarks.audit.planting import SIZES, with_fault
from wavesmith.auditing.selecting import select_runs
from wavesmith.surrogate.fit.fitting import fit_model
from wavesmith.surrogate.fit.settings import Settings
from wavesmith.surrogate.prepare.preparation import prepare
from wavesmith.surrogate.prepare.request import BuildRequest

CORRUPT = "eco30"
WINDOW_M = (-100.0, 100.0)


def between_neighbours(catalog: ws.Catalog, method: str, omegas: np.ndarray) -> np.ndarray:
    """(2,2) from a fit of exactly these runs, with no screening."""
    training, space = prepare(catalog, BuildRequest(window=WINDOW_M), method)
    return fit_model(catalog, training, space, Settings(method)).modes(omega=omegas)[2, 2]


def main(clean: ws.Catalog) -> None:
    omegas = np.linspace(clean["eco27"].parameters["omega"], clean["eco33"].parameters["omega"], 25)
    healthy = {method: between_neighbours(clean, method, omegas) for method in ("auto", "svd")}
    print(
        "fault | left out | seconds | method | worst mismatch from the healthy model: unscreened | screened"
    )
    for kind in ("merger-peak", "lazy-ringdown", "step", "noise-burst"):
        run = with_fault(clean[CORRUPT], kind, (2, 2), SIZES[kind][1], np.random.default_rng(1000))
        corrupt = replace(clean, runs=tuple(run if each.name == CORRUPT else each for each in clean))
        start = time.perf_counter()
        dropped = list(select_runs(corrupt, BuildRequest(window=WINDOW_M)).left_out)
        seconds = time.perf_counter() - start
        for method, truth in healthy.items():
            fits = (between_neighbours(each, method, omegas) for each in (corrupt, corrupt.without(*dropped)))
            worst = " | ".join(f"{ws.mismatch(fit, truth).max():.1e}" for fit in fits)
            print(f"{kind} | {' '.join(dropped)} | {seconds:.2f} | {method} | {worst}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(ws.open_catalog(ws.write_stand_in(folder)))
