"""The command lines that repeat a piece of work. Capitals stand for Python objects, which have no file."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wavesmith.inference.analysis.engine import DEFAULT_SAMPLES

_OWN_OPTION = {"total_mass": ("mass", "uniform"), "luminosity_distance": ("distance", "comoving")}


def command_line(
    command: str, arguments: Sequence[str | Path], output: str | Path | None, options: Mapping[str, Any]
) -> str:
    """A list repeats its option, a tuple gives it several values, and a boolean is a flag."""
    paths = (each.absolute() if isinstance(each, Path) else each for each in arguments)
    words = ["wavesmith", command, *paths, "-o", output or "DIR"]
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                values = () if value is True else value if isinstance(value, tuple) else [value]
                words += [f"--{name}", *values]
    return shlex.join(map(str, words))


def file_options(files: Mapping[str, str | list[str] | None]) -> list[str]:
    return [
        f"{name}={file or 'FILE'}"
        for name, given in files.items()
        for file in (given if isinstance(given, list) else [given])
    ]


def infer_command(settings: Mapping[str, Any], output: str | Path | None) -> str:
    return command_line("infer", [settings["model"] or "MODEL"], output, _infer_options(settings))


def weigh_command(of_model: Mapping[str, Any], settings: Mapping[str, Any], output: Path | None) -> str:
    """`of_model` are the settings of the model's side."""
    options = _infer_options(of_model) | {"rival": settings["rivals"][1:], "f-ref": settings["f_ref"]}
    return command_line("weigh", [of_model["model"] or "MODEL"], output, options)


def _infer_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {"like": settings["like"]}
    if not settings["like"]:
        options |= {
            "event": settings["event"],
            "time": settings["time"],
            "strain": None if settings["event"] else file_options(settings["strain"]),
            "detectors": ",".join(settings["detectors"]) if settings["event"] else None,
            "psd": file_options(settings["psd"]),
            "duration": settings["duration"],
            "f-min": settings["f_min"] if settings["band_was_given"] else None,
            "f-max": settings["f_max"],
        }
    options["prior"] = []
    own_options = _OWN_OPTION | (
        {"total_mass": ("mass", "linear")} if settings["method"] == "approximant" else {}
    )
    for name, prior in settings["priors"].items():
        option, usual_shape = own_options.get(name, ("", ""))
        if prior["shape"] == usual_shape:
            options[option] = (prior["lower"], prior["upper"])
        elif prior["shape"] == "fixed":
            options["prior"].append(f"{name}={prior['lower']}")
        else:
            options["prior"].append(f"{name}={prior['lower']},{prior['upper']},{prior['shape']}")
    options["prior"] += [f"{'+'.join(names)}=JOINT" for names in settings.get("joint_priors", ())]
    options |= {
        "parameters": ",".join(settings.get("parameters", [])) or None,
        "f-ref": settings["f_ref"] if settings.get("f_ref_was_given") else None,
        "samples": None if settings["samples"] == DEFAULT_SAMPLES else settings["samples"],
        "off-source": settings["off_source"] or None,
        "seed": settings["seed"],
    }
    return options
