"""How the worst mismatch falls with the number of runs: following `suggest`, and filling the space.

Both families are generated and free of noise. Usage: python -m benchmarks.suggestions PLOT.png [SEEDS]
"""

import sys
from functools import cache

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import CubicSpline

import wavesmith as ws
from wavesmith.catalog.approximants import approximant_run
from wavesmith.catalog.designs import corners_then_scattered
from wavesmith.catalog.standin.families import unequal_mass_strain
from wavesmith.waveform.landmarks.merger import crest_time

FIRST_RUNS, TEST_POINTS = 12, 200
SIZES = (12, 16, 21, 27, 35, 45, 57, 72, 90, 112, 140, 175)
TIMES = np.arange(-220.0, 200.0, 0.5)


@cache
def fringes(x, y):
    return TIMES, unequal_mass_strain(TIMES, x, y)[2, 2]


@cache
def black_holes(x, y):
    run = approximant_run("IMRPhenomTHM", x, y, -1000)
    return run.times - crest_time(run.times, np.abs(run.modes[2, 2]), 0.0), run.modes[2, 2]


def model_of(family, points, window):
    runs = [
        ws.Run.from_arrays(
            f"run{index}",
            family(x, y)[0],
            {(2, 2): family(x, y)[1]},
            "strain",
            {"x": x, "y": y},
            synthetic=True,
        )
        for index, (x, y) in enumerate(points.tolist())
    ]
    return ws.build(
        ws.Catalog.from_runs(runs), window=window, keep=[run.name for run in runs], parameters=["x", "y"]
    )


def worst_mismatch(model, family):
    points = model.space.from_unit(np.random.default_rng(99).random((TEST_POINTS, 2)))
    truth = [CubicSpline(*family(x, y))(model.times) for x, y in points.tolist()]
    return ws.mismatch(model.modes(x=points[:, 0], y=points[:, 1])[2, 2], truth).max()


def curves(family, window, lower, upper, seed):
    filling = lower + np.subtract(upper, lower) * corners_then_scattered(SIZES[-1], 2, seed)
    filled = [worst_mismatch(model_of(family, filling[:size], window), family) for size in SIZES]
    points, suggested = filling[:FIRST_RUNS], []
    for more in (*np.diff(SIZES), 0):
        model = model_of(family, points, window)
        suggested.append(worst_mismatch(model, family))
        if more:
            points = np.vstack([points, [list(each.parameters.values()) for each in ws.suggest(model, more)]])
    return filled, suggested


def runs_needed(curve, level):
    """Where the best so far first reaches `level`, between the sizes tried."""
    return np.interp(-np.log(level), -np.log(np.minimum.accumulate(curve)), SIZES, right=np.inf)


def main(plot, seeds):
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    cases = {
        "Unequal-mass stand-in": (fringes, (-140, 140), (0.8, 0.8), (0.93, 0.93)),
        "IMRPhenomTHM, q 1 to 8, spin -0.8 to 0.8": (black_holes, (-1000, 90), (1, -0.8), (8, 0.8)),
    }
    for axes, (title, case) in zip(figure.subplots(1, 2), cases.items(), strict=True):
        both = np.array([curves(*case, seed) for seed in range(seeds)])
        medians = np.median(both, axis=0)
        for index, (name, colour) in enumerate(
            (("space-filling (Halton)", "#8a8a8a"), ("suggest", "#0072b2"))
        ):
            axes.loglog(SIZES, both[:, index].T, color=colour, alpha=0.3, lw=1)
            axes.loglog(SIZES, medians[index], "o-", color=colour, label=name)
            print(title, name, " ".join(f"{value:.1e}" for value in medians[index]), flush=True)
        for level in (1e-1, 5e-2, 1e-2, 1e-3, 1e-4, 1e-5):
            filling, suggesting = (runs_needed(curve, level) for curve in medians)
            print(
                f"  {level:.0e}: {filling:.0f} runs when filling, {suggesting:.0f} with suggest", flush=True
            )
        axes.set(title=title, xlabel="Runs", ylabel=f"Worst mismatch of {TEST_POINTS} new runs")
        axes.set_xticks([12, 25, 50, 100, 175], ["12", "25", "50", "100", "175"])
        axes.set_xticks([], minor=True)
        axes.legend(frameon=False)
    figure.suptitle(f"Generated waveforms; {seeds} seeds and their median", fontsize=10)
    figure.savefig(plot, dpi=90)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 3)
