"""The page of `compare`: the counterparts of the Proca paper's figures 1 to 6 and 8 to 11."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wavesmith.report import page
from wavesmith.report.numbers import latex_table
from wavesmith.report.page import BLUE, GREEN, GREY, ORANGE, RED, embedded, literal, new_figure, write_page
from wavesmith.surrogate.model import Waveforms
from wavesmith.surrogate.prepare.training_set import TrainingSet
from wavesmith.waveform.landmarks.merger import gaussian_fit
from wavesmith.waveform.modes import label

Rows = Sequence[Mapping[str, Any]]

_COLOURS = (BLUE, ORANGE, GREEN, RED, "#cc79a7")
_SETTINGS = {
    "basis_size": "Basis vectors",
    "latent_size": "Latent dimensions",
    "extra_layers": "Extra layers of 64",
}
_FLOOR = 1e-16  # keeps an exact fit on a logarithmic axis


def write_report(
    summary: Mapping[str, Any], training: TrainingSet, fit: Waveforms, example: int, folder: Path
) -> Path:
    """`fit` is the `svd` model, and `example` a run of `training` that it has not seen."""
    methods, mode, run = summary["methods"], summary["dominant_mode"], training.names[example]
    caption = "Mismatches of the interior test runs, by method (the paper's figure 11)."
    figures = {caption: _final_test(methods)}
    caption = f"Mode {mode} of the test run {run}, and its prediction by svd (figure 1)."
    figures[caption] = _example(training, fit, example)
    caption = f"The amplitude of {run}, moved and scaled by its Gaussian fit (figure 2)."
    figures[caption] = _gaussian(training, example)
    caption = f"Mismatches of svd in {mode}, on its training runs and on the test runs (figure 3)."
    figures[caption] = _overfitting(methods["svd"], mode)
    caption = f"Each run's mismatch in {mode} when it was held out: dots by fold, crosses for the test"
    figures[f"{caption} (figure 4)."] = _folds(summary)
    if any("sweep" in study for study in methods.values()):
        caption = f"Mean cross-validated mismatch of {mode}, on interior training runs"
        figures[f"{caption} (figures 5, 6, 9 and 10)."] = _sweeps(methods)
    if "autoencoder" in methods:
        caption = "The training runs in the autoencoder's latent space (figure 8)."
        figures[caption] = _latent(methods["autoencoder"], summary["parameters"][0])

    table = [
        [method, name, f"{each['median']:.1e}", f"{each['worst']:.1e}"]
        for method, study in methods.items()
        for name, each in study["test_summary"].items()
        if each["median"] is not None
    ]
    return write_page(
        folder,
        "comparison.html",
        title="The methods side by side",
        synthetic=summary["synthetic"],
        summary=summary,
        best=min((row for row in table if row[1] == mode), key=lambda row: float(row[2])),
        table=table,
        extrapolated=[row["run"] for row in methods["svd"]["test"] if row["extrapolated"]],
        latex=latex_table(["Method", "Mode", "Median mismatch", "Worst"], table, summary["synthetic"]),
        figures=[(embedded(figure, summary["synthetic"]), caption) for caption, figure in figures.items()],
    )


def _mismatches(rows: Rows, mode: str) -> list[float]:
    interior = [row for row in rows if not row["extrapolated"]] or rows
    return [max(row["mismatch"][mode], _FLOOR) for row in interior if mode in row["mismatch"]]


def _histograms(axes: Axes, groups: Mapping[str, list[float]]) -> None:
    logs = {name: np.log10(values) for name, values in groups.items() if values}
    if logs:
        edges = np.histogram_bin_edges(np.concatenate(list(logs.values())), 14)
        colours = list(islice(cycle(_COLOURS), len(logs)))
        axes.hist(list(logs.values()), edges.tolist(), color=colours, label=list(logs), rwidth=0.9)
    axes.set(xlabel=r"$\log_{10}$ mismatch", ylabel="Runs")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))


def _final_test(methods: Mapping[str, Any]) -> Figure:
    modes = list(methods["auto"]["test_summary"])[:6]
    columns = min(len(modes), 2)
    figure = new_figure(9, 0.5 + 2.7 * -(-len(modes) // columns))
    for index, mode in enumerate(modes, 1):
        axes = figure.add_subplot(-(-len(modes) // columns), columns, index, title=f"Mode {mode}")
        _histograms(axes, {method: _mismatches(study["test"], mode) for method, study in methods.items()})
    page.legend_above(figure, 5)
    return figure


def _example(training: TrainingSet, fit: Waveforms, run: int) -> Figure:
    truth = training.modes[training.dominant][run]
    predicted = fit(training.points[[run]])[training.dominant][0]
    symbol = r"$r M \psi_4$" if training.quantity == "psi4" else "$r h / M$"
    figure = new_figure(9, 4.4)
    panels = figure.subplots(2, sharex=True)
    for axes, name, part in zip(panels, ("Re", "Im"), (np.real, np.imag), strict=True):
        axes.plot(training.times, part(truth), color=GREY, linewidth=2.5, label="simulation")
        axes.plot(training.times, part(predicted), color=BLUE, linewidth=1, label="surrogate")
        axes.set(ylabel=f"{name} {symbol}", xlim=(max(training.times[0], -600), training.times[-1]))
    panels[0].legend(loc="upper left")
    panels[1].set_xlabel("Time from the peak [M]")
    return figure


def _gaussian(training: TrainingSet, run: int) -> Figure:
    amplitude = np.abs(training.modes[training.dominant][run])
    near = np.abs(training.times) <= (25 if training.inspiral else np.inf)
    centre, height, width = gaussian_fit(training.times[near], amplitude[near], 0.0)
    figure = new_figure(9, 3)
    axes, times = figure.subplots(), training.times - centre
    axes.plot(times, amplitude / height, color=BLUE, label=f"mode {label(training.dominant)}")
    name = "Gaussian near the peak" if training.inspiral else "Gaussian"
    axes.plot(times, np.exp(-((times / width) ** 2)), "--", color=ORANGE, label=name)
    axes.set(xlabel="Time from the Gaussian's centre [M]", ylabel="Amplitude / A", xlim=(-150, 150))
    axes.legend()
    return figure


def _overfitting(study: Mapping[str, Any], mode: str) -> Figure:
    figure = new_figure(9, 3)
    axes = figure.subplots()
    _histograms(axes, {name: _mismatches(study[name], mode) for name in ("training", "test")})
    axes.legend()
    return figure


def _folds(summary: Mapping[str, Any]) -> Figure:
    studies = {method: study for method, study in summary["methods"].items() if "cross_validation" in study}
    along, mode = summary["parameters"][0], summary["dominant_mode"]
    figure = new_figure(9, 0.9 + 1.7 * len(studies))
    panels = figure.subplots(len(studies), sharex=True, sharey=True)
    for axes, (method, study) in zip(panels, studies.items(), strict=True):
        rows = study["cross_validation"] + study["test"]
        x, y = np.array([(row["parameters"][along], max(row["mismatch"][mode], _FLOOR)) for row in rows]).T
        folds, outside = (np.array([row.get(key, 0) for row in rows]) for key in ("fold", "extrapolated"))
        colours = [_COLOURS[fold - 1] for fold in folds if fold]
        axes.scatter(x[folds > 0], y[folds > 0], 18, colours, label="folds")
        axes.plot(x[folds == 0], y[folds == 0], "kx", label="test")
        axes.plot(x[outside], y[outside], "ko", markersize=11, fillstyle="none", label="extrapolated")
        axes.set(yscale="log", ylabel=f"{method}\nmismatch", ymargin=0.15)
    panels[-1].set_xlabel(literal(along))
    page.legend_above(figure, 3)
    return figure


def _sweeps(methods: Mapping[str, Any]) -> Figure:
    sweeps = {method: study["sweep"] for method, study in methods.items() if "sweep" in study}
    rows = -(-len(sweeps) // 2)
    figure = new_figure(9, 2.8 * rows)
    for index, (method, sweep) in enumerate(sweeps.items(), 1):
        axes = figure.add_subplot(rows, 2, index)
        axes.semilogy(sweep["values"], np.maximum(sweep["mean_mismatch"], _FLOOR), "o-", color=BLUE)
        setting = _SETTINGS.get(sweep["setting"], sweep["setting"])
        axes.set(title=method, xlabel=setting, ylabel="Mean mismatch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _latent(study: Mapping[str, Any], along: str) -> Figure:
    figure = new_figure(6, 4.2)
    axes, latent = figure.subplots(), np.array(study["latent"])
    dots = axes.scatter(latent[:, 0], latent[:, 1], c=[row["parameters"][along] for row in study["training"]])
    axes.set(xlabel="$Z^1$", ylabel="$Z^2$")
    figure.colorbar(dots, label=literal(along))
    return figure
