"""Probability-probability test: 200 signals drawn from the prior into Gaussian noise, for two models.

Usage: python -m benchmarks.calibration PLOT.png [WORKERS]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import binom, combine_pvalues, kstest

import wavesmith as ws
from benchmarks.common import DATA
from wavesmith.commands.recovery.workers import run_tasks
from wavesmith.inference.analysis.engine import analyse
from wavesmith.inference.priors import Prior
from wavesmith.inference.simulation import inject, model_spectra, silent_network, with_noise

SEED, SIGNALS, GPS = 0, 200, 1242442967.4


def ranks(model, prior, silence, index):
    """The share of the posterior below each true value."""
    random = np.random.default_rng([SEED, index])
    truth = {name: float(each.quantile(random.random())) for name, each in prior.by_name().items()} | {
        "theta_jn": np.arccos(random.uniform(-1, 1)),
        "phase": random.uniform(0, 2 * np.pi),
        "psi": random.uniform(0, np.pi),
        "ra": random.uniform(0, 2 * np.pi),
        "dec": np.arcsin(random.uniform(-1, 1)),
        "geocent_time": GPS + random.uniform(-0.1, 0.1),
    }
    network, _ = inject(model, with_noise(silence, random), truth)
    outcome = analyse(model, network, prior, index, keep_band=True, effective_samples=1000)
    return {
        "ranks": {name: np.mean(outcome.samples[name] < value) for name, value in truth.items()},
        "snr": np.sqrt(2 * outcome.best_fit["log_likelihood_ratio"]),
        "converged": outcome.converged,
    }


def panel(axes, title, model, choices, f_min_hz, workers):
    prior, silence = (
        Prior.chosen(model.space, choices),
        silent_network(model_spectra(), GPS, 4.0, f_min_hz, 400.0),
    )
    tasks = {str(index): partial(ranks, model, prior, silence, index) for index in range(SIGNALS)}
    outcomes = [outcome for _, outcome in run_tasks(tasks, workers, None)]
    assert not [outcome["error"] for outcome in outcomes if "error" in outcome]
    levels = np.linspace(0, 1, 201)
    for share in (0.68, 0.95, 0.997):
        axes.fill_between(
            levels, *np.divide(binom.interval(share, SIGNALS, levels), SIGNALS), color="k", alpha=0.08, lw=0
        )
    p_values = []
    for name in outcomes[0]["ranks"]:
        values = np.array([outcome["ranks"][name] for outcome in outcomes])
        p_values.append(kstest(values, "uniform").pvalue)
        axes.plot(
            levels, np.mean(values <= levels[:, None], axis=1), lw=1, label=f"{name} ({p_values[-1]:.2f})"
        )
    combined = combine_pvalues(p_values).pvalue
    axes.set(
        title=f"{title}: combined p = {combined:.2f}", xlabel="Credible level", ylabel="Share of the signals"
    )
    axes.legend(fontsize=8, frameon=False)
    snrs = np.quantile([outcome["snr"] for outcome in outcomes], [0, 0.5, 1]).round(1)
    print(
        f"{title}: combined p = {combined:.3f}; best SNR {snrs}; "
        f"converged {sum(o['converged'] for o in outcomes)}",
        flush=True,
    )


def main(plot, workers):
    figure = Figure(figsize=(11, 5.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    with tempfile.TemporaryDirectory() as folder:
        stand_in = ws.build(ws.write_stand_in(Path(folder) / "catalog"))
    panel(
        left,
        "Stand-in",
        stand_in,
        {"total_mass": (150, 350), "luminosity_distance": (50, 500)},
        15.0,
        workers,
    )
    higher_modes = ws.build(DATA / "catalogs/gatech-nonspinning")
    panel(
        right,
        "Georgia Tech, 12 modes",
        higher_modes,
        {"total_mass": (90, 180), "luminosity_distance": (200, 2500)},
        30.0,
        workers,
    )
    figure.suptitle("Synthetic signals in Gaussian noise", fontsize=10)
    figure.savefig(plot, dpi=90)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else None)
