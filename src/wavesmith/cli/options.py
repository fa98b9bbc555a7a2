"""Options that several commands share, and the parsing of their text."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from wavesmith._util.errors import InputError

Range = tuple[float, float] | None

Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Modes = Annotated[
    list[str] | None,
    typer.Option(metavar="L,M", help="A mode to fit, with its -m partner. Repeatable. [default: all]"),
]
Window = Annotated[
    Range, typer.Option(metavar="T0 T1", help="In M from the peak. [default: what all runs share]")
]
Keep = Annotated[
    list[str] | None, typer.Option(metavar="RUN", help="Fit this run whatever the audit says. Repeatable.")
]
Exclude = Annotated[list[str] | None, typer.Option(metavar="RUN", help="Leave this run out. Repeatable.")]
Parameters = Annotated[
    str | None, typer.Option(metavar="A,B", help="The columns that are physical parameters.")
]
Radius = Annotated[
    str | None, typer.Option(metavar="R|extrapolate", help="The extraction radius, in code units.")
]
Psd = Annotated[
    list[str] | None, typer.Option(metavar="H1=FILE", help="A detector's PSD or ASD. Repeatable.")
]
Mass = Annotated[
    Range, typer.Option(metavar="LO HI", help="The prior on the detector-frame total mass, in solar masses.")
]
Distance = Annotated[
    Range, typer.Option(metavar="LO HI", help="The prior on luminosity distance, in Mpc. [default: 10 10000]")
]
Event = Annotated[
    str | None, typer.Option(metavar="NAME", help="Fetch this event's time and strain from GWOSC.")
]
Time = Annotated[float | None, typer.Option(metavar="GPS", help="The trigger, to within 2 s.")]
Strain = Annotated[
    list[str] | None,
    typer.Option(
        metavar="H1=FILE", help="A detector's strain. Repeat it for more detectors, or more files of one."
    ),
]
Detectors = Annotated[
    str | None, typer.Option(metavar="H1,L1", help="Use only these. [default: all that have data]")
]
Prior = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=LO[,HI[,SHAPE]]",
        help="One value fixes it. SHAPE is uniform, log-uniform or another in the manual. Repeatable.",
    ),
]
FMin = Annotated[float | None, typer.Option(metavar="HZ", help="[default: as low as PSDs and model allow]")]
FMax = Annotated[float | None, typer.Option(metavar="HZ", help="[default: up to 1024]")]
Duration = Annotated[float | None, typer.Option(metavar="S", help="[default: enough for the signal]")]
FRef = Annotated[
    float | None,
    typer.Option(metavar="HZ", help="Where an approximant's spins are stated. [default: 20]"),
]
Samples = Annotated[int, typer.Option(help="Effective samples to draw.")]
Like = Annotated[
    Path | None, typer.Option(metavar="RESULT", help="Reuse its data, PSDs, band and shared priors.")
]
NoReport = Annotated[bool, typer.Option("--no-report", help="Skip report.html.")]
Workers = Annotated[int | None, typer.Option(help="Local processes. [default: one for each core, up to 8]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to use instead.")]


def keywords(context: typer.Context) -> dict[str, Any]:
    """The options that were given, parsed, as Python's keywords. Each command passes its paths itself."""
    parsers: dict[str, Callable[[Any], Any]] = {
        "modes": lambda texts: [_mode(text) for text in texts],
        "parameters": parsed_names,
        "periodic": _periods,
        "psd": lambda texts: named_files("--psd", texts),
        "radius": lambda text: text if text == "extrapolate" else _number("--radius", text),
    }
    return {
        name: parsers[name](value) if name in parsers else value
        for name, value in context.params.items()
        if name not in ("catalog", "model", "output") and value not in (None, (), []) and value is not False
    }


def inference_keywords(context: typer.Context) -> dict[str, Any]:
    given = keywords(context)
    priors = named_values("--prior", given.pop("prior", None), "omega=0.85,0.92") or {}
    report = not given.pop("no_report", False)
    return given | {
        "strain": named_file_lists("--strain", given.get("strain")),
        "priors": {name: parsed_names(text) for name, text in priors.items()},
        "report": report,
    }


def named_values(option: str, texts: list[str] | None, example: str) -> dict[str, str] | None:
    values: dict[str, str] = {}
    for text in texts or []:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise InputError(f"{option} {text}: write it like {example}.")
        if name.lower() in map(str.lower, values):
            raise InputError(f"{option} names {name} twice. Keep one.")
        values[name] = value
    return values or None


def named_files(option: str, texts: list[str] | None) -> dict[str, Path] | None:
    # The shell does not expand a tilde after an equals sign.
    values = named_values(option, texts, "H1=FILE")
    return None if values is None else {name: Path(value).expanduser() for name, value in values.items()}


def named_file_lists(option: str, texts: list[str] | None) -> dict[str, list[Path]] | None:
    """A name may come several times."""
    files: dict[str, list[Path]] = {}
    for text in texts or []:
        for name, file in (named_files(option, [text]) or {}).items():
            files.setdefault(name.upper(), []).append(file)
    return files or None


def parsed_names(text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",")] if text else None


def _number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"{option}: {text!r} is not a number.") from error


def _mode(text: str) -> tuple[int, int]:
    try:
        ell, m = map(int, text.strip("() ").split(","))
    except ValueError as error:
        raise InputError(f"--modes {text}: write one at a time, like --modes 2,2 --modes 2,0.") from error
    return ell, m


def _periods(texts: list[str]) -> dict[str, float]:
    named = named_values("--periodic", texts, "relative_phase=6.2832") or {}
    return {name: _number("--periodic", text) for name, text in named.items()}
