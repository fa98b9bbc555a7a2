"""Names, units and rounding for tables, in plain text and in LaTeX."""

import math
import re
from collections.abc import Mapping
from typing import Any

# name: (words, unit, the unit in LaTeX)
_KNOWN = {
    "total_mass": ("Total mass, detector frame", "solar masses", r"M_\odot"),
    "total_mass_source": ("Total mass, source frame", "solar masses", r"M_\odot"),
    "boson_mass_ev": ("Boson mass", "eV", r"\mathrm{eV}"),
    "luminosity_distance": ("Luminosity distance", "Mpc", r"\mathrm{Mpc}"),
    "redshift": ("Redshift", "", ""),
    "theta_jn": ("Inclination", "rad", r"\mathrm{rad}"),
    "phase": ("Phase", "rad", r"\mathrm{rad}"),
    "psi": ("Polarisation angle", "rad", r"\mathrm{rad}"),
    "ra": ("Right ascension", "rad", r"\mathrm{rad}"),
    "dec": ("Declination", "rad", r"\mathrm{rad}"),
    "geocent_time": ("Time at the geocentre", "GPS s", r"\mathrm{s}"),
    "log_likelihood_ratio": ("ln likelihood ratio", "", ""),
}
_MASSES = {
    "mass_1": "Heavier mass",
    "mass_2": "Lighter mass",
    "chirp_mass": "Chirp mass",
    "final_mass": "Remnant's mass",
}
_SPINS = {"chi_eff": "Effective spin", "chi_p": "Precessing spin", "final_spin": "Remnant's spin"}
# Only under an approximant: a catalog may have columns of these names, in its own units.
_OF_BLACK_HOLES = {
    **_KNOWN,
    **{name: (f"{words}, detector frame", "solar masses", r"M_\odot") for name, words in _MASSES.items()},
    **{
        f"{name}_source": (f"{words}, source frame", "solar masses", r"M_\odot")
        for name, words in _MASSES.items()
    },
    **{name: (words, "", "") for name, words in _SPINS.items()},
    "mass_ratio": ("Mass ratio, heavier over lighter", "", ""),
    **{f"a_{body}": (f"Spin {body}, size", "", "") for body in "12"},
    **{f"chi_{body}": (f"Spin {body}, aligned part", "", "") for body in "12"},
    **{f"tilt_{body}": (f"Spin {body}, tilt", "rad", r"\mathrm{rad}") for body in "12"},
}
# Angles that wrap round, and bookkeeping, have no meaningful median.
NOT_TABULATED = ("phase", "psi", "ra", "dec", "phi_12", "phi_jl", "log_likelihood_ratio", "run_index")
_LATEX_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}


def title(name: str, black_holes: bool = False) -> str:
    words, unit, _ = (_OF_BLACK_HOLES if black_holes else _KNOWN).get(name, (name, "", ""))
    return f"{words} [{unit}]" if unit else words


def latex_title(name: str, black_holes: bool = False) -> str:
    words, _, unit = (_OF_BLACK_HOLES if black_holes else _KNOWN).get(name, (name, "", ""))
    return latex_text(words) + (f" [${unit}$]" if unit else "")


def axis_label(name: str, unit_power: int = 0, black_holes: bool = False) -> str:
    """For Matplotlib, in which only a dollar sign is special."""
    words, _, unit = (_OF_BLACK_HOLES if black_holes else _KNOWN).get(
        name, (name.replace("$", r"\$"), "", "")
    )
    unit = f"10^{{{unit_power}}}\\,{unit}" if unit_power else unit
    return words + (f" [${unit}$]" if unit else "")


def latex_text(text: str) -> str:
    return re.sub(
        r"[\\~^<>|&%$#_{}]",
        lambda m: f"\\{_LATEX_WORDS[m[0]]}{{}}" if m[0] in _LATEX_WORDS else "\\" + m[0],
        text,
    )


def unit_power(value: float) -> int:
    """The power of ten to factor out of a very small value."""
    return math.floor(math.log10(abs(value))) if 0 < abs(value) < 1e-4 else 0


def rounded(interval: Mapping[str, Any]) -> tuple[str, str, str, int]:
    """The median, the distances up and down, and the power of ten; to two digits of the half width."""
    power = unit_power(max(abs(value) for value in interval.values()))
    median, lower, upper = (interval[key] / 10.0**power for key in ("median", "lower", "upper"))
    digits = (
        max(1 - math.floor(math.log10((upper - lower) / 2)), 0) if upper - lower > 1e-12 * abs(median) else 4
    )
    return f"{median:.{digits}f}", f"{upper - median:.{digits}f}", f"{median - lower:.{digits}f}", power


def plain_interval(interval: Mapping[str, Any]) -> str:
    median, up, down, power = rounded(interval)
    return f"({median} +{up} -{down})e{power}" if power else f"{median} +{up} -{down}"


def unresolved_text(entry: Mapping[str, Any]) -> str:
    """For a column that takes too few values among a catalog's runs to have an interval."""
    values = " or ".join(f"{value:.6g}" for value in entry["values"])
    if entry["spacing"] is None:
        return f"{values} (fixed)"
    return f"{values} (not resolved: the runs are {entry['spacing']:.2g} apart)"


def latex_interval(interval: Mapping[str, Any]) -> str:
    median, up, down, power = rounded(interval)
    return f"${median}^{{+{up}}}_{{-{down}}}" + (f" \\times 10^{{{power}}}$" if power else "$")


def latex_table(header: list[str], rows: list[list[str]], synthetic: bool) -> str:
    """Cells are LaTeX already."""
    head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
    mark = (
        [f"\\multicolumn{{{len(header)}}}{{l}}{{Synthetic: made from generated data.}} \\\\"]
        if synthetic
        else []
    )
    opening = f"\\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", *mark, r"\end{tabular}"])
