"""The page of one analysis."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from wavesmith._util.arrays import ComplexArray
from wavesmith.inference.priors import ISOTROPIC
from wavesmith.inference.result import Result
from wavesmith.report import inference_plots as plots
from wavesmith.report.conclusions import (
    detector_rows,
    evidence_sentence,
    inference_notes,
    parameters_heading,
    verdict_sentence,
)
from wavesmith.report.numbers import (
    NOT_TABULATED,
    latex_interval,
    latex_table,
    latex_text,
    latex_title,
    rounded,
    title,
    unresolved_text,
)
from wavesmith.report.page import embedded, write_page


def write_report(
    result: Result,
    folder: Path,
    signals: ComplexArray | None = None,
    other: Result | None = None,
    truth: Mapping[str, float] | None = None,
) -> Path:
    """`signals` are the strain at some samples; `other` is a result on the same data, to lay over."""
    summary, posterior = result.summary, result.posterior
    synthetic, is_signal = result.synthetic, result.verdict == "signal"
    if other is not None and other.synthetic and not synthetic:
        other = None  # nothing generated belongs on a real result's page
    shared = ("total_mass", "luminosity_distance", *ISOTROPIC)
    own = [name for name in result.settings["priors"] if name not in shared and np.ptp(posterior[name]) > 0]
    varying = [name for name in (*own, *shared[:3]) if np.ptp(posterior[name]) > 0]
    results = {_name(result): result}
    if other is not None:
        results[_name(other) + (", earlier" if _name(other) in results else "")] = other
    overlaid = [
        name
        for name in (*own, "boson_mass_ev", "total_mass_source")
        if all(name in each.posterior for each in results.values())
    ]

    waveform, cutoff_hz = plots.waveform_plot(result, signals)
    figures = {
        "corner": plots.corner_plot(posterior, varying or ["geocent_time"], truth or {}),
        "waveform": waveform,
        "sky": plots.sky_map(posterior),
        "marginals": plots.marginals_plot({name: each.posterior for name, each in results.items()}, overlaid),
    }
    if result.runs:
        figures["runs"] = plots.runs_plot(result.runs)
    if result.off_source:
        figures["off_source"] = plots.off_source_plot(summary)
    names = [name for name in result.parameters if name not in NOT_TABULATED]
    return write_page(
        folder,
        "inference.html",
        title=result.settings["event"]
        or f"The {'signal' if is_signal else 'data'} at GPS {result.settings['time']:.1f}",
        synthetic=synthetic,
        summary=summary,
        verdict=verdict_sentence(summary),
        is_signal=is_signal,
        detectors=detector_rows(summary),
        heading=parameters_heading(summary).capitalize(),
        conclusion=evidence_sentence(summary).replace("+/-", "±"),
        notes=inference_notes(summary),
        rows=[(title(name), _unresolved(result, name), *rounded(result.parameters[name])) for name in names],
        latex=_latex(results, names, synthetic),
        figures={name: embedded(figure, synthetic) for name, figure in figures.items()},
        cutoff_hz=cutoff_hz,
        has_truth=bool(truth),
    )


def _name(result: Result) -> str:
    return "Simulations" if result.runs else "Surrogate"


def _unresolved(result: Result, name: str) -> str:
    entry = (result.unresolved or {}).get(name)
    return unresolved_text(entry) if entry else ""


def _latex_cell(result: Result, name: str) -> str:
    if name not in result.parameters:
        return "--"
    return latex_text(_unresolved(result, name)) or latex_interval(result.parameters[name])


def _latex(results: Mapping[str, Result], names: list[str], synthetic: bool) -> str:
    """Laid out like the Proca paper's Table 1."""
    columns = results.values()
    rows = [
        [
            latex_title(name),
            *(_latex_cell(each, name) for each in columns),
        ]
        for name in names
    ]
    rows.append(
        [
            r"$\ln$ Bayes factor, model over Gaussian noise",
            *(f"${each.log_bayes_factor:.2f} \\pm {each.log_bayes_factor_error:.2f}$" for each in columns),
        ]
    )
    rows.append(
        [r"$\ln$ maximum likelihood ratio", *(f"${each.max_log_likelihood_ratio:.1f}$" for each in columns)]
    )
    rows.insert(0, ["Verdict", *(each.verdict or "--" for each in columns)])
    return latex_table(["Parameter", *map(latex_text, results)], rows, synthetic)
