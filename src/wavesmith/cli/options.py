"""Options that several commands share, and the parsing of their text."""

from pathlib import Path
from typing import Annotated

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


def parsed_number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"{option}: {text!r} is not a number.") from error


def parsed_modes(texts: list[str] | None) -> list[tuple[int, int]] | None:
    modes = []
    for text in texts or []:
        try:
            ell, m = map(int, text.strip("() ").split(","))
        except ValueError as error:
            raise InputError(
                f"--modes {text}: write one mode at a time, like --modes 2,2 --modes 2,0."
            ) from error
        modes.append((ell, m))
    return modes or None


def parsed_names(text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",")] if text else None


def parsed_radius(text: str | None) -> float | str | None:
    return text if text in (None, "extrapolate") else parsed_number("--radius", str(text))
