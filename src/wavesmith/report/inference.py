"""The page of one analysis."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from wavesmith._util.arrays import ComplexArray
from wavesmith.inference.diagnostics.marginal_priors import MarginalPriors
from wavesmith.inference.priors import SHARED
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
from wavesmith.report.page import embedded, literal, mark, write_page

_CORNER = ("chirp_mass", "mass_ratio", "chi_eff", "chi_p", "luminosity_distance", "theta_jn")
_REPORTED = (
    "mass_1_source",
    "mass_2_source",
    "total_mass_source",
    "chi_eff",
    "chi_p",
    "luminosity_distance",
    "final_mass_source",
    "final_spin",
    "redshift",
)


def figures(
    result: Result,
    signals: ComplexArray | None = None,
    other: Result | None = None,
    truth: Mapping[str, float] | None = None,
) -> dict[str, Figure]:
    """The page's figures, by name. A synthetic one says so.

    `signals` are the strain at some samples; `other` is a result on the same data, to lay over.
    """
    posterior, results, priors = result.posterior, _named(result, other), MarginalPriors(result)
    own = [name for name in result.settings["priors"] if name not in SHARED and np.ptp(posterior[name]) > 0]
    corner, overlaid = (*own, *SHARED[:3]), (*own, "boson_mass_ev", "total_mass_source")
    if result.of_approximant:
        corner, marginals = _CORNER, [name for name in _REPORTED if np.ptp(posterior[name]) > 0]
    else:
        marginals = [name for name in overlaid if all(name in each.posterior for each in results.values())]
    varying = [name for name in corner if np.ptp(posterior[name]) > 0]
    made = {
        "corner": plots.corner_plot(priors, varying or ["geocent_time"], truth or {}),
        "waveform": plots.waveform_plot(result, signals),
        "sky": plots.sky_map(result),
        "marginals": plots.marginals_plot(
            {name: each.posterior for name, each in results.items()}, marginals or ["geocent_time"], priors
        ),
    }
    if result.runs:
        made["runs"] = plots.runs_plot(result.runs)
    if result.off_source:
        made["off_source"] = plots.off_source_plot(result.summary)
    model = Path(result.settings["model"] or _name(result)).name
    for figure in made.values():
        figure.suptitle(literal(f"{data_name(result)}: {model}"), x=0.01, ha="left", fontsize=11)
        mark(figure, result.synthetic)
    return made


def write_report(
    result: Result,
    folder: Path,
    signals: ComplexArray | None = None,
    other: Result | None = None,
    truth: Mapping[str, float] | None = None,
) -> Path:
    summary, results = result.summary, _named(result, other)
    synthetic, is_signal = result.synthetic, result.verdict == "signal"
    names = [name for name in result.parameters if name not in NOT_TABULATED]
    return write_page(
        folder,
        "inference.html",
        title=data_name(result),
        synthetic=synthetic,
        summary=summary,
        verdict=verdict_sentence(summary),
        is_signal=is_signal,
        detectors=detector_rows(summary),
        heading=parameters_heading(summary).capitalize(),
        conclusion=evidence_sentence(summary).replace("+/-", "±"),
        notes=inference_notes(summary),
        rows=[
            (
                title(name, result.of_approximant),
                unresolved_cell(result, name),
                *rounded(result.parameters[name]),
            )
            for name in names
        ],
        latex=results_as_latex(results, names, synthetic),
        figures={
            name: embedded(figure, False) for name, figure in figures(result, signals, other, truth).items()
        },
        cutoff_hz=plots.display_cutoff_hz(result),
        has_truth=bool(truth),
    )


def data_name(result: Result) -> str:
    kind = "signal" if result.verdict == "signal" else "data"
    return result.settings["event"] or f"The {kind} at GPS {result.settings['time']:.1f}"


def _named(result: Result, other: Result | None) -> dict[str, Result]:
    """Nothing generated belongs on a real result's page."""
    results = {_name(result): result}
    if other is not None and (result.synthetic or not other.synthetic):
        results[_name(other) + (", earlier" if _name(other) in results else "")] = other
    return results


def _name(result: Result) -> str:
    if result.of_approximant:
        return result.settings["model"]
    return "Simulations" if result.runs else "Surrogate"


def unresolved_cell(result: Result, name: str) -> str:
    entry = (result.unresolved or {}).get(name)
    return unresolved_text(entry) if entry else ""


def latex_cell(result: Result, name: str) -> str:
    if name not in result.parameters:
        return "--"
    return latex_text(unresolved_cell(result, name)) or latex_interval(result.parameters[name])


def results_as_latex(
    results: Mapping[str, Result], names: list[str], synthetic: bool, last_rows: Sequence[list[str]] = ()
) -> str:
    """Laid out like the Proca paper's Table 1."""
    columns = results.values()
    rows = [
        [
            latex_title(name, next(each for each in columns if name in each.parameters).of_approximant),
            *(latex_cell(each, name) for each in columns),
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
    return latex_table(["Parameter", *map(latex_text, results)], [*rows, *last_rows], synthetic)
