"""Probability-probability tests of signals drawn from the prior into Gaussian noise.

Usage: python -m benchmarks.calibration models|black-holes PLOT.png [WORKERS]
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
from wavesmith.commands.workers import run_tasks
from wavesmith.inference.analysis.engine import analyse
from wavesmith.inference.black_holes.bank import scan_bank
from wavesmith.inference.black_holes.engine import BinaryAnalysis
from wavesmith.inference.black_holes.hypothesis import BlackHoles
from wavesmith.inference.priors import Prior
from wavesmith.inference.simulation import inject, model_spectra, silent_network, with_noise
from wavesmith.sources.approximant import Approximant

SEED, GPS = 0, 1242442967.4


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
    if isinstance(model, Approximant):
        scan = scan_bank(network, prior)
        outcome = (
            BinaryAnalysis(model, network, prior, scan, None, random).run(500, each_alone=False).posterior
        )
    else:
        outcome = analyse(model, network, prior, index, keep_band=True, effective_samples=1000)
    return {
        "ranks": {name: np.mean(outcome.samples[name] < value) for name, value in truth.items()},
        "snr": np.sqrt(2 * outcome.best_fit["log_likelihood_ratio"]),
        "converged": outcome.converged,
    }


def panel(axes, title, model, choices, f_min_hz, workers, signals=200):
    prior = (
        BlackHoles(model.name, None).prior(choices)
        if isinstance(model, Approximant)
        else Prior.chosen(model.space, choices)
    )
    silence = silent_network(model_spectra(), GPS, 4.0, f_min_hz, 400.0)
    tasks = {str(index): partial(ranks, model, prior, silence, index) for index in range(signals)}
    outcomes = [outcome for _, outcome in run_tasks(tasks, workers, None)]
    assert not [outcome["error"] for outcome in outcomes if "error" in outcome]
    levels = np.linspace(0, 1, 201)
    for share in (0.68, 0.95, 0.997):
        axes.fill_between(
            levels, *np.divide(binom.interval(share, signals, levels), signals), color="k", alpha=0.08, lw=0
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


def black_holes(plot, workers):
    figure = Figure(figsize=(6.5, 6), layout="constrained")
    choices = {"total_mass": (50, 200), "luminosity_distance": (100, 1750)}
    panel(figure.subplots(), "IMRPhenomXPHM", Approximant("IMRPhenomXPHM"), choices, 20.0, workers, 100)
    figure.suptitle("Synthetic signals in Gaussian noise", fontsize=10)
    figure.savefig(plot, dpi=90)


def models(plot, workers):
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
    {"models": models, "black-holes": black_holes}[sys.argv[1]](
        sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else None
    )
