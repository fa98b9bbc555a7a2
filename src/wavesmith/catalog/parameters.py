"""Which of a catalog's columns a model is fitted over."""

import keyword
import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from wavesmith.arrays import RealArray
from wavesmith.catalog.collection import Catalog
from wavesmith.errors import InputError

# The posterior's own columns, and the other arguments of `Model.polarizations`.
RESERVED_NAMES = frozenset(
    [
        "total_mass",
        "total_mass_source",
        "luminosity_distance",
        "redshift",
        "theta_jn",
        "phase",
        "psi",
        "ra",
        "dec",
        "geocent_time",
        "log_likelihood_ratio",
        "boson_mass_ev",
        "frequencies",
        "times",
    ]
)
_RUN_NUMBER = re.compile(r"(run|sim|simulation|job|case)?_?(id|index|idx|number|num|no|nr|n)?", re.IGNORECASE)


def varying_columns(catalog: Catalog) -> dict[str, RealArray]:
    """The numeric columns that every run has and that are not constant."""
    names = [name for name in catalog[0].parameters if all(name in run.parameters for run in catalog)]
    columns = {name: np.array([run.parameters[name] for run in catalog], dtype=float) for name in names}
    return {name: values for name, values in columns.items() if np.ptp(values) > 0}


def choose_parameters(catalog: Catalog, chosen: Sequence[str] | None = None) -> list[str]:
    """`chosen` once checked, or else every varying column, where there can be no doubt about them."""
    columns = varying_columns(catalog)
    if not columns:
        raise InputError(f"{catalog.title}: no parameter varies. Add a numeric column to its catalog.csv.")
    for name in columns:
        _check_name(catalog, name)
    if not chosen:
        _check_unambiguous(catalog, columns)
        return list(columns)
    for name in chosen:
        if name not in columns:
            raise InputError(
                f"{catalog.title}: {name!r} is not a numeric column that varies. "
                f"Choose --parameters from {', '.join(columns)}."
            )
    return list(dict.fromkeys(chosen))


def _check_name(catalog: Catalog, name: str) -> None:
    if name in RESERVED_NAMES:
        cause, suggestion = "is a column of the posterior", f"nr_{name}"
    elif not name.isidentifier() or keyword.iskeyword(name):
        words = re.sub(r"\W+", "_", name).strip("_")
        usable = words.isidentifier() and not keyword.iskeyword(words)
        cause, suggestion = "is not a Python identifier", words if usable else f"nr_{words}"
    else:
        return
    raise InputError(f"{catalog.title}: the name {name!r} {cause}. Rename that column, say to {suggestion}.")


def _check_unambiguous(catalog: Catalog, columns: dict[str, RealArray]) -> None:
    mend = f"Name the physical parameters with --parameters; the columns are {', '.join(columns)}."
    for name, values in columns.items():
        # Mass ratios 1, 2, 3, ... count up too, so a lone column is judged by its name.
        counts_up = np.all(np.diff(np.sort(values)) == 1) and np.all(values % 1 == 0)
        if _RUN_NUMBER.fullmatch(name) or (counts_up and len(columns) > 1):
            raise InputError(f"{catalog.title}: `{name}` looks like a run number. {mend}")
    for first, second in combinations(columns, 2):
        if _follows(columns[first], columns[second]) or _follows(columns[second], columns[first]):
            raise InputError(f"{catalog.title}: `{first}` and `{second}` follow from one another. {mend}")
    for name, values in columns.items():
        others = [other for key, other in columns.items() if key != name]
        if len(others) > 1 and _is_smooth_in(np.column_stack(others), values):
            raise InputError(f"{catalog.title}: `{name}` follows from the other columns. {mend}")


def _follows(cause: RealArray, effect: RealArray) -> bool:
    """Whether `effect` is a monotonic or a smooth function of `cause`."""
    order = np.lexsort((effect, cause))
    steps = np.diff(effect[order])
    if np.any(steps[np.diff(cause[order]) == 0] != 0):
        return False
    return bool(np.all(steps >= 0) or np.all(steps <= 0)) or _is_smooth_in(cause[:, None], effect)


def _is_smooth_in(causes: RealArray, effect: RealArray) -> bool:
    """Whether a polynomial with few terms for the number of runs leaves under 2% of the spread."""
    scaled = (causes - causes.mean(axis=0)) / causes.std(axis=0)
    terms = newest = [np.ones(len(effect))]
    for _ in range(3):
        newest = [term * column for term in newest for column in scaled.T]
        if np.linalg.matrix_rank(np.column_stack(terms + newest)) > len(effect) / 2:
            break
        terms = terms + newest
    design = np.column_stack(terms)
    return bool(np.std(effect - design @ np.linalg.lstsq(design, effect)[0]) < 0.02 * np.std(effect))
