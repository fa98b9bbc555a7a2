"""The sentences and tables that sum a weighing up, shared by the pages and the terminal."""

from collections.abc import Mapping
from typing import Any

_MASSES = {"shared": "", "lighter": ", lighter", "heavier": ", heavier"}


def weighing_sentence(summary: Mapping[str, Any]) -> str:
    model, rival = summary["sides"][:2]
    low, high = summary["log_bayes_factor_range"]
    figures = f"ln B = {summary['log_bayes_factor']:.1f} ({low:.1f} to {high:.1f} over the priors tried)"
    ours, theirs = model["name"], rival["name"]
    if summary["verdict"] != "undecided":
        open_question = ""
    elif not summary["converged"]:
        open_question = "Sampling did not converge"
    elif "signal" not in (model["verdict"], rival["verdict"]):
        open_question = "No second detector confirms a signal"
    elif (model if high > 0 else rival)["verdict"] != "signal":
        open_question = "The side that fits better is not confirmed as a signal"
    else:
        open_question = f"The data do not tell {ours} from {theirs}"
    meanings = {
        "model": f"The data favour {ours} over {theirs} under every prior tried, with {figures}.",
        "black-holes": f"The data favour {theirs} over {ours} under every prior tried, with {figures}.",
        "neither": f"Something is heard, but neither {ours} nor {theirs} fits it, so ln B means little.",
        "glitch": "One detector hears something, and the others speak against a signal. ln B means little.",
        "noise": "Nothing stands out under either side, so ln B means little.",
        "undecided": f"{open_question}: {figures}.",
    }
    return f"Verdict: {summary['verdict']}. {meanings[summary['verdict']]}"


def weighing_details(summary: Mapping[str, Any]) -> list[str]:
    settings, split, below = summary["settings"], summary["split"], summary["below_band"]
    parts = f"{split['fit']:+.1f} from the better fit, {split['occam']:+.1f} from the Occam factor"
    sentences = [
        f"ln B of the model over its rival is {_with_error(summary)}: "
        + parts
        + (f", {split['below_band']:+.1f} from below the band." if split["below_band"] else "."),
        f"Both sides have {', '.join(settings['detectors'])}, {settings['duration']:g} s and "
        f"{settings['f_min']:g} to {settings['f_max']:g} Hz.",
    ]
    if below:
        gain = below["log_bayes_factor"]
        if gain <= 0:
            effect = "The data there do not bear that out, which is not counted for the model."
        elif below["model_has_inspiral"]:
            effect = (
                f"That adds {gain:.1f} to their ln B. As the model orbits too, only the low end counts it."
            )
        else:
            effect = f"That adds {gain:.1f} to their ln B, and counts against a model without an inspiral."
        sentences.append(
            "From {:g} to {:g} Hz, which the model does not reach, ".format(*below["band_hz"])
            + f"black holes would have an SNR of {below['optimal_snr']:.1f}, "
            f"and the data have {below['snr']:.1f}. {effect}"
        )
    return sentences


def _with_error(entries: Mapping[str, Any]) -> str:
    return f"{entries['log_bayes_factor']:.2f} +/- {entries['log_bayes_factor_error']:.2f}"


def side_rows(summary: Mapping[str, Any]) -> list[tuple[str, ...]]:
    return [
        ("side", "total mass", "verdict", "ln B over noise", "best ln L"),
        *(
            (
                each["name"] + _MASSES[each["masses"]],
                "{:g} to {:g}".format(*each["mass"]),
                each["verdict"],
                _with_error(each),
                f"{each['max_log_likelihood_ratio']:.1f}",
            )
            for each in summary["sides"]
        ),
    ]


def ranking_rows(summary: Mapping[str, Any]) -> list[tuple[str, ...]]:
    return [
        ("event", "verdict", "ln B", "over the priors", "model: SNR", "rival: SNR"),
        *(
            (
                each["event"],
                each["verdict"] + ("" if each["converged"] else " (not converged)"),
                f"{each['log_bayes_factor']:.1f}",
                "{:.1f} to {:.1f}".format(*each["log_bayes_factor_range"]),
                *(f"{side['best_snr']:.1f}, {side['verdict']}" for side in each["sides"][:2]),
            )
            for each in summary["events"]
        ),
    ]
