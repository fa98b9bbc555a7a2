"""Terminal descriptions of results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wavesmith.cli.terminal import print_remarks, print_table
from wavesmith.report.conclusions import (
    campaign_defaults,
    detector_rows,
    evidence_sentence,
    inference_notes,
    parameters_heading,
    verdict_sentence,
)
from wavesmith.report.numbers import NOT_TABULATED, plain_interval, unresolved_text
from wavesmith.report.weighing_words import ranking_rows, side_rows, weighing_details, weighing_sentence

_MOST_RUNS_SHOWN = 10


def print_summary(summary: Mapping[str, Any], folder: Path) -> None:
    printers = {
        "inference": _print_inference,
        "campaign": _print_campaign,
        "comparison": _print_comparison,
        "weighing": _print_weighing,
        "ranking": _print_ranking,
    }
    kind = summary.get("kind", "inference")
    if kind == "inference":
        print(verdict_sentence(summary))
    elif kind == "weighing":
        print(weighing_sentence(summary))
    print(f"{kind.capitalize()} {folder}")
    printers[kind](summary)


def _print_inference(summary: Mapping[str, Any]) -> None:
    settings = summary["settings"]
    print(evidence_sentence(summary))
    print(
        f"{' '.join(settings['detectors'])}, {settings['duration']:g} s, "
        f"{settings['f_min']:g} to {settings['f_max']:g} Hz; "
        f"masses of {settings['mass'][0]:g} to {settings['mass'][1]:g}; "
        f"{summary['effective_samples']} effective samples."
    )
    if detectors := detector_rows(summary):
        print_table(detectors)
    unresolved = summary.get("unresolved", {})
    rows = [
        (name, unresolved_text(unresolved[name]) if name in unresolved else plain_interval(each))
        for name, each in summary["parameters"].items()
        if name not in NOT_TABULATED
    ]
    print_table([("", parameters_heading(summary)), *rows])
    if "runs" in summary:
        best = sorted(summary["runs"], key=lambda run: -run["log_bayes_factor"])[:_MOST_RUNS_SHOWN]
        keys = ("log_bayes_factor", "max_log_likelihood_ratio", "posterior_weight")
        print_table(
            [
                ("best runs", "ln B", "best ln L", "weight"),
                *((run["run"], *(f"{run[key]:.2f}" for key in keys)) for run in best),
            ]
        )
    print_remarks(inference_notes(summary), summary["synthetic"])


def _print_weighing(summary: Mapping[str, Any]) -> None:
    print(*weighing_details(summary), sep="\n")
    print_table(side_rows(summary))
    print_remarks(summary["caveats"], summary["synthetic"])


def _print_ranking(summary: Mapping[str, Any]) -> None:
    print_table(ranking_rows(summary))
    failed = [f"{each['event']} FAILED: {each['error']}" for each in summary["failed"]]
    print_remarks([*summary["remarks"], *failed], summary["synthetic"])


def _print_campaign(summary: Mapping[str, Any]) -> None:
    count = len(summary["injections"])
    print(campaign_defaults(summary))
    print_table(
        [
            ("", "90% intervals that hold the truth"),
            *((name, f"{covered} of {count}") for name, covered in summary["coverage"].items()),
        ]
    )
    failed = [f"{each['run']} FAILED: {each['error']}" for each in summary["failed"]]
    unconverged = [
        f"{each['run']} did NOT converge." for each in summary["injections"] if not each["converged"]
    ]
    print_remarks([*summary.get("remarks", ()), *failed, *unconverged], summary["synthetic"])


def _print_comparison(summary: Mapping[str, Any]) -> None:
    print(
        f"Mismatch on the interior ones of {len(summary['test_runs'])} test runs, "
        f"after fitting {len(summary['training_runs'])}:"
    )
    rows = [
        (method, mode, f"{figures['median']:.1e}", f"{figures['worst']:.1e}")
        for method, study in summary["methods"].items()
        for mode, figures in study["test_summary"].items()
        if figures["median"] is not None
    ]
    print_table([("method", "mode", "median", "worst"), *rows])
    print_remarks(summary["remarks"], summary["synthetic"])
