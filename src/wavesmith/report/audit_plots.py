"""The audit's plots."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, NullLocator

from wavesmith._util.arrays import RealArray
from wavesmith.auditing.findings import Curve, Finding, Findings
from wavesmith.auditing.measures.binaries import number, spin_summary
from wavesmith.catalog.quantities import varies
from wavesmith.catalog.run import Run
from wavesmith.report.page import BLUE, GREY, ORANGE, RED, literal, new_figure
from wavesmith.waveform.modes import label

_MARGIN_M = 60.0
_MOST_PARAMETERS = 5


def finding_plot(finding: Finding, run: Run) -> Figure:
    """What the check saw against what it expected, around the shaded span."""
    # A page has dozens of these, and arranging each would double its cost.
    figure = new_figure(8.5, 2.6, arranged=False)
    axes = figure.subplots(gridspec_kw={"left": 0.125, "right": 0.85, "bottom": 0.19, "top": 0.92})
    curve = finding.curve or Curve(run.times, np.abs(next(iter(run.modes.values()))))
    margin = max(_MARGIN_M, finding.end - finding.start)
    shown = (curve.times >= finding.start - margin) & (curve.times <= finding.end + margin)
    shown |= shown.sum() < 2
    times = curve.times[shown]
    axes.plot(times, curve.observed[shown], color=BLUE, linewidth=1.3, label="this run")
    if curve.expected is not None:
        axes.plot(times, curve.expected[shown], "--", color=ORANGE, linewidth=1.3, label="expected")
    axes.locator_params("x", nbins=6)  # ticks are most of the cost of drawing
    axes.locator_params("y", nbins=4)
    limits = axes.get_xlim()
    axes.axvspan(finding.start - 0.25, finding.end + 0.25, color=RED, alpha=0.12, linewidth=0)
    name = f" of {label(finding.mode)}" if finding.mode else ""
    axes.set(xlim=limits, xlabel="time from the peak (M)", ylabel=f"{curve.label}{name}")
    if curve.logarithmic and (curve.observed[shown] > 0).any():
        axes.set_yscale("log")
        axes.yaxis.set_minor_locator(NullLocator())
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 1e-4 * np.nanmax(curve.observed[shown])))
    figure.legend(loc="center right", frameon=False)
    return figure


def histogram_plot(findings: Findings) -> Figure | None:
    if not findings.histograms:
        return None
    columns = min(3, len(findings.histograms))
    rows = -(-len(findings.histograms) // columns)
    figure = new_figure(3 * columns, 2.3 * rows)
    for position, (name, histogram) in enumerate(findings.histograms.items(), 1):
        axes, threshold = figure.add_subplot(rows, columns, position), max(histogram.threshold, 1e-16)
        scores = np.log10(np.maximum(list(histogram.scores.values()), 1e-3 * threshold))
        edges = np.histogram_bin_edges(np.append(scores, np.log10(threshold) + np.array([-0.2, 0.2])), 30)
        axes.hist(scores, list(edges), color=BLUE, log=len(scores) > 100)
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.axvline(np.log10(threshold), color=RED)
        axes.set(
            title=name, xlabel="log10 of the score" if findings.method == "auto" else "log10", ylabel="runs"
        )
    return figure


def parameter_plot(findings: Findings) -> Figure | None:
    """Each pair of parameters, with the flagged runs marked. None where no parameter varies."""
    runs = [*findings.catalog, *(findings.reference or ())]
    columns = _plotted_columns(runs)
    if not columns:
        return None
    worst = {finding.run: finding.score for finding in reversed(findings)}
    on_trial = np.arange(len(runs)) < len(findings.catalog)
    flagged = on_trial & [run.name in worst for run in runs]
    if len(columns) == 1:
        for histogram in findings.histograms.values():
            for name, score in histogram.scores.items():
                worst[name] = max(worst.get(name, 0.0), score / max(histogram.threshold, 1e-16))
        columns["highest score"] = np.array([worst.get(run.name, 0.0) for run in runs]) * on_trial
    names, size = list(columns), len(columns) - 1
    figure = new_figure(max(2.6 * size, 6.5), max(2.4 * size, 3.2))
    groups = {
        "reference": (~on_trial, GREY, "."),
        "passed": (on_trial & ~flagged, BLUE, "."),
        "flagged": (flagged, RED, "x"),
    }
    for row in range(size):
        for column in range(row + 1):
            axes = figure.add_subplot(size, size, row * size + column + 1)
            for group, (members, colour, marker) in groups.items():
                if members.any():
                    across, up = columns[names[column]][members], columns[names[row + 1]][members]
                    axes.plot(across, up, marker, color=colour, label=group if row == 0 else None)
            axes.set(
                xlabel=literal(names[column]) * (row == size - 1),
                ylabel=literal(names[row + 1]) * (column == 0),
            )
    figure.legend(loc="outside right center", frameon=False)
    return figure


def training_plot(findings: Findings) -> Figure | None:
    """The U-Net's loss, and the outcome of the test with noise."""
    if "training_losses" not in findings.details:
        return None
    tested, losses = findings.details.get("noise_test"), findings.details["training_losses"]
    figure = new_figure(8.5, 2.8)
    panels: list[Axes] = list(figure.subplots(1, 2 if tested else 1, squeeze=False)[0])
    panels[0].semilogy(np.arange(len(losses)) + 1, losses, ".-", color=BLUE)
    panels[0].set(xlabel="epoch", ylabel="mean squared error")
    if tested:
        panels[1].semilogx(
            [row["snr"] for row in tested], [row["share_flagged"] for row in tested], "o-", color=BLUE
        )
        panels[1].set(xlabel="signal over added noise", ylabel="share flagged", ylim=(-0.05, 1.05))
    return figure


def _plotted_columns(runs: list[Run]) -> dict[str, RealArray]:
    """For black holes with spin vectors, WALDO's four; otherwise the catalog's own parameters."""
    each = [
        run.parameters if not summary else summary | {"eccentricity": number(run, "eccentricity")}
        for run, summary in zip(runs, map(spin_summary, runs), strict=True)
    ]
    names = dict.fromkeys(name for values in each for name in values)
    columns = {}
    for name in names:
        column = np.array([values.get(name) for values in each], float)
        known = column[np.isfinite(column)]
        if known.size and varies("" if name == "eccentricity" else name, known):
            columns[name] = column
    return dict(list(columns.items())[:_MOST_PARAMETERS])
