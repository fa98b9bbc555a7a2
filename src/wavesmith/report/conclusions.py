"""The sentences that sum a result up, shared by the pages and the terminal."""

from collections.abc import Mapping
from typing import Any


def evidence_sentence(summary: Mapping[str, Any]) -> str:
    value = summary["log_bayes_factor"]
    verdict = "The data favour a signal of this model over Gaussian noise"
    if value < 5:
        verdict = "The data do not clearly favour a signal of this model over Gaussian noise"
    return (
        f"{verdict}: ln B = {value:.2f} +/- {summary['log_bayes_factor_error']:.2f}, "
        f"with a best SNR of {summary['best_snr']:.2f}."
    )


def inference_notes(summary: Mapping[str, Any]) -> list[str]:
    notes = list(summary["remarks"])
    if summary["surrogate_accuracy"]:
        notes.append(summary["surrogate_accuracy"]["message"])
    if values := sorted(each["log_bayes_factor"] for each in summary.get("off_source", [])):
        louder = sum(value >= summary["log_bayes_factor"] for value in values)
        notes.append(
            f"On {len(values)} stretches without the event, "
            f"ln B ran from {values[0]:.2f} to {values[-1]:.2f}; {louder} reached the event's."
        )
    return notes


def campaign_defaults(summary: Mapping[str, Any]) -> str:
    settings = summary["settings"]
    injected = settings["injected"]
    angles = ", ".join(f"{name} {injected[name]:g}" for name in ("theta_jn", "phase", "psi", "ra", "dec"))
    spectra = ", ".join(f"{name} {origin or 'an array'}" for name, origin in settings["psd"].items())
    model = "a model rebuilt without it" if settings["rebuild"] else "the model as given"
    return (
        f"Each simulation was injected into {settings['noise']} noise at a detector-frame mass of "
        f"{injected['total_mass']:g} and a network SNR of {settings['snr']:g} ({angles} rad), "
        f"and recovered with {model}. PSDs: {spectra}."
    )
