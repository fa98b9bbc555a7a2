"""The Bayes factor between two results, which means something only on the same data."""

import math
import shlex
from dataclasses import dataclass

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith.detector.network import Network
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.priors import ISOTROPIC
from wavesmith.inference.result import Result


@dataclass(frozen=True)
class Comparison:
    log_bayes_factor: float  # of the first model over the second
    error: float
    remarks: tuple[str, ...]


def bayes_factor(first: Result, second: Result, names: tuple[str, str] = ("FIRST", "SECOND")) -> Comparison:
    """`names` are the results' folders, for the messages."""
    if difference := _difference(first.network, second.network):
        # The band that starts higher is the one in which both models are trusted.
        kept = int(second.network.band_hz[0] > first.network.band_hz[0])
        model = (first, second)[1 - kept].settings["model"] or "MODEL"
        mend = shlex.join(
            ["wavesmith", "infer", model, "-o", f"{names[1 - kept]}-like", "--like", names[kept]]
        )
        raise InputError(
            f"{names[0]} and {names[1]} differ in {difference}, so they cannot be compared. Run: {mend}"
        )
    remarks = [
        f"{name} did not converge."
        for name, each in zip(names, (first, second), strict=True)
        if not each.converged
    ]
    if first.verdict and second.verdict and "signal" not in (first.verdict, second.verdict):
        remarks.append("Neither verdict is `signal`, so this Bayes factor does not say what the source was.")
    isotropic = {name: Distribution.chosen(name, choice).described() for name, choice in ISOTROPIC.items()}
    priors = isotropic | first.settings["priors"], isotropic | second.settings["priors"]
    if any("joint_priors" in each.settings for each in (first, second)):
        remarks.append("A joint prior was used, and cannot be compared here. It moves the Bayes factor.")
    for name in priors[0]:
        if name in priors[1] and priors[0][name] != priors[1][name]:
            both = " against ".join(
                "{shape} from {lower:g} to {upper:g}".format(**each[name]) for each in priors
            )
            remarks.append(f"The priors on {name} differ, which moves the Bayes factor: {both}.")
    return Comparison(
        first.log_bayes_factor - second.log_bayes_factor,
        math.hypot(first.log_bayes_factor_error, second.log_bayes_factor_error),
        tuple(remarks),
    )


def _difference(first: Network, second: Network) -> str | None:
    if first.detectors != second.detectors or first.trigger_gps != second.trigger_gps:
        return "their data (the detectors or the trigger time)"
    if first.duration_s != second.duration_s:
        return f"their data (segments of {first.duration_s:g} and {second.duration_s:g} s)"
    if first.band_hz != second.band_hz:
        return "their bands ({:g} to {:g} Hz, and {:g} to {:g} Hz)".format(*first.band_hz, *second.band_hz)
    if not np.allclose(first.whitener, second.whitener, rtol=1e-6, atol=0):
        return "their PSDs"
    return None if np.allclose(first.whitened, second.whitened, rtol=0, atol=1e-4) else "their data"
