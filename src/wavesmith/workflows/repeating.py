"""The command line that repeats an analysis."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wavesmith.inference.engine import DEFAULT_SAMPLES

_OWN_OPTION = {"total_mass": ("--mass", "uniform"), "luminosity_distance": ("--distance", "comoving")}


def infer_command(settings: Mapping[str, Any], output: str | Path | None) -> str:
    """Capitals stand for what was passed as an object in Python, and has no file."""
    words = ["wavesmith", "infer", settings["model"] or "MODEL", "-o", str(output or "DIR")]
    if settings["like"]:
        words += ["--like", settings["like"]]
    else:
        words += ["--time", repr(settings["time"])]
        words += (
            ["--event", settings["event"]]
            if settings["event"]
            else file_options("--strain", settings["strain"])
        )
        words += file_options("--psd", settings["psd"])
        words += ["--duration", f"{settings['duration']:g}", "--f-max", repr(settings["f_max"])]
        words += ["--f-min", repr(settings["f_min"])] if settings["band_was_given"] else []
    words += prior_options(settings["priors"])
    words += ["--parameters", ",".join(settings["parameters"])] if settings.get("parameters") else []
    words += ["--samples", str(settings["samples"])] if settings["samples"] != DEFAULT_SAMPLES else []
    words += ["--off-source", str(settings["off_source"])] if settings["off_source"] else []
    return shlex.join([*words, "--seed", str(settings["seed"])])


def file_options(option: str, files: Mapping[str, str | None]) -> list[str]:
    return [word for name, file in files.items() for word in (option, f"{name}={file or 'FILE'}")]


def prior_options(priors: Mapping[str, Mapping[str, Any]]) -> list[str]:
    words = []
    for name, prior in priors.items():
        option, usual_shape = _OWN_OPTION.get(name, (None, None))
        ends = [repr(prior["lower"]), repr(prior["upper"])]
        if option and prior["shape"] == usual_shape:
            words += [option, *ends]
        else:
            words += ["--prior", f"{name}={','.join([*ends, prior['shape']])}"]
    return words
