"""The page of an injection campaign: the counterparts of the Proca paper's figures 12 and 13."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from wavesmith.report.conclusions import campaign_defaults
from wavesmith.report.numbers import (
    axis_label,
    latex_interval,
    latex_table,
    latex_text,
    latex_title,
    plain_interval,
    title,
    unit_power,
)
from wavesmith.report.page import BLUE, ORANGE, RED, embedded, legend_above, new_figure, write_page


def write_report(summary: Mapping[str, Any], folder: Path) -> Path:
    injections, own = summary["injections"], summary["model_parameters"]
    masses = [name for name in ("total_mass_source", "boson_mass_ev") if name in summary["coverage"]]
    names = [*own, *masses]
    figures = [_recovery_plot(injections, own[0], shown) for shown in (own, masses) if injections]
    latex_rows = [
        [
            latex_text(each["run"]),
            *(f"${each['truth'][name]:.4g}$" for name in own),
            *(latex_interval(each["parameters"][name]) for name in names),
        ]
        for each in injections
    ]
    header = ["Run", *(f"True {latex_text(name)}" for name in own), *map(latex_title, names)]
    return write_page(
        folder,
        "campaign.html",
        title="Recovering the simulations",
        synthetic=summary["synthetic"],
        summary=summary,
        defaults=campaign_defaults(summary),
        coverage={title(name): summary["coverage"][name] for name in names if injections},
        figures=[embedded(figure, summary["synthetic"]) for figure in figures],
        titles=[title(name) for name in names],
        rows=[
            (each, [(each["truth"][name], plain_interval(each["parameters"][name])) for name in names])
            for each in injections
        ],
        latex=latex_table(header, latex_rows, summary["synthetic"]),
    )


def _recovery_plot(injections: Sequence[Mapping[str, Any]], along: str, names: Sequence[str]) -> Figure:
    figure = new_figure(9, 0.9 + 2.8 * len(names))
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    x = [each["truth"][along] for each in injections]
    for axes, name in zip(panels, names, strict=True):
        truth, best = (np.array([each[key][name] for each in injections]) for key in ("truth", "best_fit"))
        intervals = [each["parameters"][name] for each in injections]
        quantiles = [[each[key] for each in intervals] for key in ("median", "lower", "upper")]
        power = unit_power(np.abs(truth).max())
        truth, best, median, lower, upper = np.array([truth, best, *quantiles]) / 10.0**power
        errors = np.array([median - lower, upper - median])
        axes.errorbar(x, median, errors, fmt="_", color=BLUE, capsize=3, label="median and 90% interval")
        axes.plot(x, best, "*", color=ORANGE, markersize=9, label="best fit")
        axes.plot(x, truth, "o", color=RED, markersize=4, label="truth")
        axes.set_ylabel(axis_label(name, power))
    panels[-1].set_xlabel(f"True {axis_label(along)}")
    legend_above(figure, 3)
    return figure
