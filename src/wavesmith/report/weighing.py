"""The page of a model against black holes, and the one that ranks many events."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from matplotlib.figure import Figure

from wavesmith.inference.diagnostics.marginal_priors import MarginalPriors
from wavesmith.inference.priors import SHARED
from wavesmith.inference.result import Result
from wavesmith.inference.weighing.outcome import DECISIVE, Weighing, name_of
from wavesmith.report import inference_plots as plots
from wavesmith.report.inference import data_name, results_as_latex, unresolved_cell
from wavesmith.report.numbers import latex_table, latex_text, plain_interval, title
from wavesmith.report.page import BLUE, GREY, RED, embedded, literal, mark, new_figure, write_page
from wavesmith.report.weighing_words import ranking_rows, side_rows, weighing_details, weighing_sentence

_COMMON = ("total_mass", "total_mass_source", "luminosity_distance", "redshift", "theta_jn")
_OF_BLACK_HOLES = ("mass_1_source", "mass_2_source", "chi_eff", "chi_p", "final_mass_source", "final_spin")


def figures(weighing: Weighing) -> dict[str, Figure]:
    results, model = _named(weighing), weighing.model
    rows = weighing.priors
    labels = [f"{row['luminosity_distance']} in distance, {row['total_mass']} in mass" for row in rows]
    shown = [
        name for name in (*_own(model), *_COMMON) if name != "redshift" and np.ptp(model.posterior[name]) > 0
    ]
    made = {
        "fits": _fits_plot(results, residuals=False),
        "residuals": _fits_plot(results, residuals=True),
        "posteriors": plots.marginals_plot(
            {name: each.posterior for name, each in results.items()},
            shown or ["geocent_time"],
            MarginalPriors(model),
        ),
        "priors": _log_bayes_plot(
            labels, [row["log_bayes_factor"] for row in rows], [row["sound"] for row in rows]
        ),
    }
    for figure in made.values():
        figure.suptitle(
            literal(f"{_title(weighing)}: {' against '.join(results)}"), x=0.01, ha="left", fontsize=11
        )
        mark(figure, weighing.synthetic)
    return made


def write_report(weighing: Weighing, folder: Path) -> Path:
    summary, results, (low, high) = weighing.summary, _named(weighing), weighing.log_bayes_factor_range
    theirs = _OF_BLACK_HOLES if weighing.black_holes.of_approximant else _own(weighing.black_holes)
    names = list(dict.fromkeys((*_own(weighing.model), *_COMMON, *theirs)))
    conclusion = [
        r"$\ln$ Bayes factor, model over rival (range over priors)",
        f"\\multicolumn{{2}}{{c}}{{${weighing.log_bayes_factor:.1f}$ (${low:.1f}$ to ${high:.1f}$)}}",
    ]
    return write_page(
        folder,
        "weighing.html",
        title=_title(weighing),
        synthetic=weighing.synthetic,
        summary=summary,
        verdict=weighing_sentence(summary),
        details=[each.replace("+/-", "±") for each in weighing_details(summary)],
        sides=[[cell.replace("+/-", "±") for cell in row] for row in side_rows(summary)],
        parameters=[
            ("Median and 90% interval", *results),
            *(
                (
                    title(name, name not in weighing.model.parameters and theirs is _OF_BLACK_HOLES),
                    *(_cell(each, name) for each in results.values()),
                )
                for name in names
            ),
        ],
        latex=results_as_latex(results, names, weighing.synthetic, [conclusion]),
        figures={name: embedded(figure, False) for name, figure in figures(weighing).items()},
        cutoff_hz=max(map(plots.display_cutoff_hz, results.values())),
    )


def write_ranking(summary: Mapping[str, Any], folder: Path) -> Path:
    (header, *rows), synthetic = ranking_rows(summary), summary["synthetic"]
    heard = [each for each in summary["events"] if any(side["verdict"] == "signal" for side in each["sides"])]
    picture = None
    if heard := heard[:60]:
        labels = [literal(each["event"]) for each in heard]
        values, ranges = (
            [each[key] for each in heard] for key in ("log_bayes_factor", "log_bayes_factor_range")
        )
        picture = embedded(_log_bayes_plot(labels, values, [True] * len(heard), ranges), synthetic)
    return write_page(
        folder,
        "ranking.html",
        title=f"{Path(summary['settings']['model']).name} against black holes, on {len(rows)} events",
        synthetic=synthetic,
        summary=summary,
        header=header,
        rows=[(quote(each["folder"]), row) for each, row in zip(summary["events"], rows, strict=True)],
        favoured=[each for each in summary["events"] if each["verdict"] == "model"],
        picture=picture,
        latex=latex_table([*map(latex_text, header)], [[*map(latex_text, row)] for row in rows], synthetic),
    )


def _title(weighing: Weighing) -> str:
    return weighing.settings.get("name") or data_name(
        max(_named(weighing).values(), key=lambda each: each.verdict == "signal")
    )


def _named(weighing: Weighing) -> dict[str, Result]:
    ours, theirs = name_of(weighing.model), name_of(weighing.black_holes)
    return {ours: weighing.model, theirs + ", the rival" * (theirs == ours): weighing.black_holes}


def _own(result: Result) -> list[str]:
    names = [name for name in result.settings["priors"] if name not in SHARED]
    return [name for name in (*names, "boson_mass_ev") if name in result.parameters]


def _cell(result: Result, name: str) -> str:
    if name not in result.parameters:
        return ""
    return unresolved_cell(result, name) or plain_interval(result.parameters[name])


def _fits_plot(results: Mapping[str, Result], residuals: bool) -> Figure:
    network = next(iter(results.values())).network
    cutoff_hz = max(map(plots.display_cutoff_hz, results.values()))
    times, data = plots.whitened_series(network, network.strain, cutoff_hz)
    fits = [plots.whitened_series(network, each.best_strain, cutoff_hz)[1] for each in results.values()]
    shown = plots.around_signal(times, np.vstack(fits))
    figure = new_figure(9, 1.1 + 1.5 * len(data))
    panels = figure.subplots(len(data), sharex=True, sharey=True, squeeze=False)[:, 0]
    for row, (axes, detector) in enumerate(zip(panels, network.detectors, strict=True)):
        if residuals:
            axes.axhspan(-2, 2, color=GREY, alpha=0.2, linewidth=0, label="95% of noise")
        else:
            axes.plot(times[shown], data[row, shown], color=GREY, linewidth=1, label="data")
        for name, fit, colour, width in zip(results, fits, (BLUE, RED), (2.2, 1.0), strict=True):
            curve = data[row] - fit[row] if residuals else fit[row]
            axes.plot(
                times[shown],
                curve[shown],
                color=colour,
                linewidth=width,
                label=literal("data less " * residuals + name),
            )
        axes.set(
            ylabel=f"{detector} whitened\n{'residual' if residuals else 'strain'} [$\\sigma$]", xmargin=0
        )
    panels[-1].set_xlabel(f"Time from GPS {network.trigger_gps:.3f} [s]")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def _log_bayes_plot(
    labels: Sequence[str],
    values: Sequence[float],
    sound: Sequence[bool],
    ranges: Sequence[Sequence[float]] = (),
) -> Figure:
    figure = new_figure(8.5, 1.6 + 0.26 * len(labels))
    axes, rows = figure.subplots(), np.arange(len(labels))
    axes.axvspan(-DECISIVE, DECISIVE, color=GREY, alpha=0.2, linewidth=0)
    if ranges:
        axes.hlines(rows, *np.transpose(ranges), color=BLUE)
    axes.scatter(
        values, rows, edgecolors=BLUE, facecolors=[BLUE if each else "none" for each in sound], zorder=3
    )
    axes.set_yticks(rows, labels)
    axes.set(xlabel="ln B, the model over its rival", ylim=(len(labels) - 0.4, -0.6))
    if max(map(abs, values)) > 60 and ranges:
        axes.set_xscale("symlog", linthresh=10)
    axes.grid(alpha=0.3)
    return figure
