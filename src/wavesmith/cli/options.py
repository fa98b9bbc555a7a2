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
