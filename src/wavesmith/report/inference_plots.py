"""The figures of a posterior."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import corner
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

from wavesmith._util.arrays import BoolArray, ComplexArray, RealArray
from wavesmith.detector.network import Network
from wavesmith.inference.diagnostics.marginal_priors import MarginalPriors
from wavesmith.inference.diagnostics.sky_area import sky_area
from wavesmith.inference.result import Result
from wavesmith.report.numbers import axis_label, unit_power
from wavesmith.report.page import BLUE, GREY, ORANGE, RED, literal, new_figure

_MOST_BARS = 30
_PANELS_IN_ROW = 3


def corner_plot(priors: MarginalPriors, names: Sequence[str], truth: Mapping[str, float]) -> Figure:
    posterior, black_holes = priors.result.posterior, priors.result.of_approximant
    size_in = max(1.75 * len(names), 6.5)
    figure = new_figure(size_in, size_in, arranged=False)
    corner.corner(
        np.column_stack([posterior[name] for name in names]),
        labels=[
            axis_label(name, 0, black_holes).replace(", ", ",\n").replace("Luminosity d", "D")
            for name in names
        ],
        range=[_span(posterior[name], truth.get(name)) for name in names],
        truths=[truth.get(name) for name in names] if truth else None,
        truth_color=RED,
        color=BLUE,
        bins=30,
        smooth=0.9,
        levels=(0.5, 0.9),
        fill_contours=True,
        plot_datapoints=False,
        max_n_ticks=4,
        fig=figure,
        quiet=True,
    )
    margin = 1.15 / size_in
    figure.subplots_adjust(left=margin, bottom=margin, right=0.98, top=1 - 0.4 / size_in)
    for name, axes in zip(names, figure.axes[:: len(names) + 1], strict=True):
        span = _span(posterior[name], truth.get(name))
        _draw_prior(axes, priors, name, span, height=len(posterior[name]) * (span[1] - span[0]) / 30)
    _prior_legend(figure, "upper right")
    for axes in figure.axes:
        axes.xaxis.set_label_coords(0.5, -0.42)
        axes.yaxis.set_label_coords(-0.42, 0.5)
    return figure


def display_cutoff_hz(result: Result) -> float:
    """Above it the curves are filtered, so that noise does not bury them."""
    network = result.network
    heard = np.cumsum((np.abs(result.best_strain * network.whitener) ** 2).sum(axis=0))
    return float(min(1.3 * np.interp(0.995 * heard[-1], heard, network.frequencies_hz), network.band_hz[1]))


def around_signal(times: RealArray, best: RealArray) -> BoolArray:
    """`best` is (detector, time)."""
    arrived = np.cumsum((best**2).sum(axis=0))
    start, end = np.interp(np.array([0.03, 0.99]) * arrived[-1], arrived, times)
    return (times > start - 0.7 * (end - start)) & (times < end + 0.7 * (end - start))


def waveform_plot(result: Result, signals: ComplexArray | None) -> Figure:
    network, cutoff_hz = result.network, display_cutoff_hz(result)
    times, data = whitened_series(network, network.strain, cutoff_hz)
    best = whitened_series(network, result.best_strain, cutoff_hz)[1]
    shown = around_signal(times, best)

    figure = new_figure(9, 0.9 + 1.6 * len(data))
    panels = figure.subplots(len(data), sharex=True, squeeze=False)[:, 0]
    drawn = None if signals is None else whitened_series(network, signals, cutoff_hz)[1][..., shown]
    for index, (axes, name) in enumerate(zip(panels, network.detectors, strict=True)):
        axes.plot(times[shown], data[index, shown], color=GREY, linewidth=1, label="data")
        if drawn is not None:
            band = np.quantile(drawn[:, index], [0.05, 0.95], axis=0)
            axes.fill_between(
                times[shown], *band, color=BLUE, alpha=0.3, linewidth=0, label="90% of the posterior"
            )
        axes.plot(times[shown], best[index, shown], color=BLUE, label="best fit")
        axes.set(ylabel=f"{name} whitened\nstrain [$\\sigma$]", xmargin=0)
    panels[-1].set_xlabel(f"Time from GPS {network.trigger_gps:.3f} [s]")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def sky_map(result: Result) -> Figure:
    figure, posterior = new_figure(8, 4.9), result.posterior
    axes = figure.add_subplot(projection="mollweide")
    # Right ascension rises to the left, as the sky is seen from below.
    x_edges, sine_edges = np.linspace(-np.pi, np.pi, 241), np.linspace(-1, 1, 121)
    counts = np.histogram2d(np.sin(posterior["dec"]), np.pi - posterior["ra"], [sine_edges, x_edges])[0]
    occupied = np.mean(counts > 0)
    density = gaussian_filter(counts, np.clip(12 * np.sqrt(occupied), 0.6, 6), mode=("nearest", "wrap"))
    ranked = np.sort(density, axis=None)[::-1]
    levels = np.unique(
        [*ranked[np.searchsorted(np.cumsum(ranked), np.array([0.9, 0.5]) * ranked.sum())], 2 * ranked[0]]
    )
    x, dec = (x_edges[1:] + x_edges[:-1]) / 2, np.arcsin((sine_edges[1:] + sine_edges[:-1]) / 2)
    axes.contourf(x, dec, density, levels=levels, colors=["#9ecae8", BLUE])
    hours = np.arange(4, 24, 4)
    axes.set_xticks(np.pi - hours * np.pi / 12, [f"{hour} h" for hour in hours])
    axes.set_yticks(np.radians([-60, -30, 0, 30, 60]))
    axes.set(xlabel="Right ascension [hours]", ylabel="Declination [degrees]")
    axes.grid(alpha=0.4)
    area = sky_area(result)
    prior = "as given" if {"ra", "dec"} & set(result.settings["priors"]) else "even over the sky"
    axes.set_title(f"90% within {float(f'{area:.2g}'):g} square degrees; the prior is {prior}", fontsize=10)
    return figure


def marginals_plot(
    curves: Mapping[str, Mapping[str, RealArray]], names: Sequence[str], priors: MarginalPriors
) -> Figure:
    """One curve for each labelled posterior, over the first one's prior; as the Proca paper's figure 14."""
    rows, columns = math.ceil(len(names) / _PANELS_IN_ROW), min(len(names), _PANELS_IN_ROW)
    figure = new_figure(max(3.4 * columns, 5), 1.0 + 2.5 * rows)
    for index, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, index + 1)
        shown = {title: posterior[name] for title, posterior in curves.items() if name in posterior}
        power = unit_power(float(np.median(next(iter(shown.values())))))
        for (title, values), colour in zip(shown.items(), (BLUE, RED), strict=False):
            values = values / 10.0**power
            axes.hist(
                values,
                _bin_edges(values).tolist(),
                density=True,
                histtype="step",
                color=colour,
                linewidth=1.5,
                label=literal(title),
            )
        if not power:
            _draw_prior(axes, priors, name, _span(np.concatenate(list(shown.values())), None))
        axes.set(xlabel=axis_label(name, power, priors.result.of_approximant), yticks=[])
        axes.set_ylabel("" if index % columns else "Probability density")
    _prior_legend(figure, "outside lower center")
    return figure


def _draw_prior(
    axes: Axes, priors: MarginalPriors, name: str, span: tuple[float, float], height: float = 1.0
) -> None:
    edges = np.linspace(*span, 16)
    if (density := priors.density(name, edges)) is not None:
        heights = height * np.interp(edges, (edges[1:] + edges[:-1]) / 2, density)
        axes.fill_between(
            edges, heights, color=GREY, alpha=0.25, linewidth=0, label="prior, normalised to the range shown"
        )


def _prior_legend(figure: Figure, where: Any) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries.keys(), loc=where, ncols=3, frameon=False)


def runs_plot(runs: Sequence[Mapping[str, Any]]) -> Figure:
    """Each simulation's Bayes factor: against the parameter where there is one, else by name."""
    parameters = list(runs[0]["parameters"])
    if len(parameters) == 1 and len(runs) > 3:
        figure = new_figure(8, 3.4)
        axes = figure.subplots()
        axes.plot(
            [run["parameters"][parameters[0]] for run in runs],
            [run["log_bayes_factor"] for run in runs],
            "o",
            color=BLUE,
        )
        axes.set(xlabel=axis_label(parameters[0]), ylabel="ln B of the run")
        return figure
    ranked = sorted(runs, key=lambda run: run["log_bayes_factor"])[-_MOST_BARS:]
    figure = new_figure(8, 1.2 + 0.25 * len(ranked))
    axes = figure.subplots()
    axes.plot([run["log_bayes_factor"] for run in ranked], range(len(ranked)), "o", color=BLUE)
    axes.set_yticks(range(len(ranked)), [literal(run["run"]) for run in ranked])
    axes.set_xlabel("ln B of the run")
    axes.grid(axis="y", alpha=0.4)
    return figure


def off_source_plot(summary: Mapping[str, Any]) -> Figure:
    figure = new_figure(8, 3.2)
    axes, rows = figure.subplots(), summary["off_source"]
    offsets = [row["time"] - summary["settings"]["time"] for row in rows]
    axes.plot(offsets, [row["log_bayes_factor"] for row in rows], "o", color=GREY, label="off source")
    axes.plot(0, summary["log_bayes_factor"], "*", color=ORANGE, markersize=14, label="the event")
    axes.set(xlabel="Time from the event [s]", ylabel="ln B", yscale="symlog", ymargin=0.15)
    axes.legend()
    return figure


def _span(values: RealArray, truth: float | None) -> tuple[float, float]:
    ends = [*np.quantile(values, [0.0005, 0.9995]), *([] if truth is None else [truth])]
    return min(ends), max(*ends, min(ends) + 1e-9)


def _bin_edges(values: RealArray) -> RealArray:
    """A catalog's runs take few values, and each then gets the cell around it."""
    distinct = np.unique(values)
    if 1 < len(distinct) < 100:
        return np.concatenate([distinct[:1], (distinct[1:] + distinct[:-1]) / 2, distinct[-1:]])
    return np.linspace(*_span(values, None), 41)


def whitened_series(network: Network, strain: ComplexArray, cutoff_hz: float) -> tuple[RealArray, RealArray]:
    """In standard deviations of the filtered noise, around the trigger."""
    size = 2 * int(8 * cutoff_hz * network.duration_s)
    kept = network.frequencies_hz <= cutoff_hz
    gain = np.minimum(1, 5 * (1 - network.frequencies_hz[kept] / cutoff_hz))
    spectra = np.zeros((*strain.shape[:-1], size // 2 + 1), complex)
    spectra[..., network.bins[kept]] = (strain * network.whitener)[..., kept] * gain
    # Most of a segment lies before its trigger.
    before = size * 3 // 4
    series = np.roll(np.fft.irfft(spectra), before, axis=-1) * size / (2 * np.linalg.norm(gain))
    return (np.arange(size) - before) * network.duration_s / size, series
