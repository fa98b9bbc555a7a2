"""Which of a catalog's columns a model is fitted over."""

import keyword
import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import combinations, combinations_with_replacement
from math import comb

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.collection import Catalog, abridged
from wavesmith.catalog.record import varying_columns
from wavesmith.catalog.table import FIXED_NUMERIC_COLUMNS

# The posterior's own columns, and the other arguments of `Model.polarizations`.
RESERVED_NAMES = frozenset(
    {"total_mass", "total_mass_source", "luminosity_distance", "redshift", "boson_mass_ev"}
    | {"theta_jn", "phase", "psi", "ra", "dec", "geocent_time"}
    | {"mass_1_source", "mass_2_source", "chirp_mass_source"}
    | {"log_likelihood_ratio", "log_prior", "run_index", "frequencies", "times"}
)
_RUN_NUMBER = re.compile(
    r"(run|sim|simulation|job|case|row|model|config|serial|seq)?_?(id|index|idx|number|num|no|nr|n|i)?", re.I
)
_OTHER_NAMES = {
    "adm_mass": re.compile(r".*adm(?![a-ln-z]).*|m|mass|m_?tot(al)?|tot(al)?_?m(ass)?"),
    "remnant_mass": re.compile(r"(final|rem)_?mass|m(ass)?_?(f|final|rem|remnant)"),
    "remnant_spin": re.compile(r"(final|rem)_?spin|(a|chi|spin)_?(f|final|rem|remnant)"),
    "radius": re.compile(r"r_?ex(t|tr|tract|traction)?|ext\w*_rad(ius)?"),
    "resolution": re.compile(r"res|lev|level|dx"),
}
_ALIKE = 0.82  # difflib's ratio: one slip in a word of six letters
_MOST_TERMS = 400


def choose_parameters(catalog: Catalog, chosen: Sequence[str] | None = None) -> list[str]:
    """`chosen` once checked, or else every varying column, where there can be no doubt about them."""
    columns = varying_columns(catalog)
    if not chosen:
        _check_complete(catalog)
        _check_spelling(catalog, columns)
    if not columns:
        raise InputError(f"{catalog.title}: no parameter varies. Add a numeric column to its catalog.csv.")
    names = [name if name in columns else name.strip().lower() for name in chosen or columns]
    for name in columns:
        # A column that is only carried into results is renamed there. A run number is no parameter anyway.
        if name not in RESERVED_NAMES or (name in names and (chosen or not _RUN_NUMBER.fullmatch(name))):
            _check_name(catalog, name)
    if not chosen:
        _check_unambiguous(catalog, columns)
    for name in names:
        if name not in columns:
            raise InputError(
                f"{catalog.title}: {name!r} is not a numeric column that varies and that every run has. "
                f"Choose --parameters from {', '.join(columns)}."
            )
    return list(dict.fromkeys(names))


def posterior_name(column: str) -> str:
    """The name under which a table's column is carried into results, where it must not replace another."""
    return f"nr_{column}" if column in RESERVED_NAMES else column.replace(",", "_")


def _check_complete(catalog: Catalog) -> None:
    for name in dict.fromkeys(name for run in catalog for name in run.parameters):
        if lacking := [run.name for run in catalog if name not in run.parameters]:
            raise InputError(
                f"{catalog.title}: `{name}` is not known for {abridged(lacking)}. Give it in a catalog.csv, "
                "leave those runs out with --exclude, or name the others with --parameters."
            )


def _check_spelling(catalog: Catalog, columns: dict[str, RealArray]) -> None:
    """A misspelt fixed column would be fitted as a parameter or, where constant, be ignored."""
    metadata = catalog[0].metadata
    absent = [name for name in (*FIXED_NUMERIC_COLUMNS, "resolution") if name not in metadata]
    for name in [*columns, *(name for name, value in metadata.items() if isinstance(value, float))]:
        words = re.sub(r"\W+", "_", name.lower()).strip("_")
        meant = get_close_matches(words, absent, 1, _ALIKE) if name not in FIXED_NUMERIC_COLUMNS else []
        if name in columns:
            meant += [key for key in absent if key in _OTHER_NAMES and _OTHER_NAMES[key].fullmatch(words)]
        if meant:
            raise InputError(
                f"{catalog.title}: `{name}` looks like `{meant[0]}`, which is no parameter. Rename it, or "
                "name the physical parameters with --parameters."
            )


def _check_name(catalog: Catalog, name: str) -> None:
    if name in RESERVED_NAMES:
        cause, suggestion = "is a column of the posterior", posterior_name(name)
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
        if _RUN_NUMBER.fullmatch(name) or _counts_runs(name, values):
            raise InputError(f"{catalog.title}: `{name}` looks like a run number. {mend}")
    for first, second in combinations(columns, 2):
        if _follows(columns[first], columns[second]) or _follows(columns[second], columns[first]):
            raise InputError(f"{catalog.title}: `{first}` and `{second}` follow from one another. {mend}")
    for name, values in columns.items():
        others = [other for key, other in columns.items() if key != name]
        if len(others) > 1 and _is_smooth_in(np.column_stack(others), values):
            raise InputError(f"{catalog.title}: `{name}` follows from the other columns. {mend}")


def _counts_runs(name: str, values: RealArray) -> bool:
    """Whether each run has its own whole number: nearly 1, 2, 3, ..., or 101, 102, ..., or a job's."""
    if name in ("mass_ratio", "q") or np.any(values % 1) or len(np.unique(values)) < len(values):
        return False
    dense = np.ptp(values) < 1.5 * len(values)
    return bool((dense and (0 <= values.min() <= 1 or values.min() >= 100)) or values.min() >= 10_000)


def _follows(cause: RealArray, effect: RealArray) -> bool:
    """Whether `effect` is a monotonic or a smooth function of `cause`."""
    order = np.lexsort((effect, cause))
    steps = np.diff(effect[order])
    if np.any(steps[np.diff(cause[order]) == 0] != 0):
        return False
    return bool(np.all(steps >= 0) or np.all(steps <= 0)) or _is_smooth_in(cause[:, None], effect)


def _is_smooth_in(causes: RealArray, effect: RealArray) -> bool:
    """Whether a polynomial with few terms for the number of runs leaves under 2% of the spread."""
    scaled, effect = (
        (values - values.min(axis=0)) / np.ptp(values, axis=0) - 0.5 for values in (causes, effect)
    )
    count = causes.shape[1]
    # With few runs to spare, a fit succeeds by chance.
    affordable = min(len(effect) - max(4, len(effect) / 2), _MOST_TERMS)
    degrees = [degree for degree in range(4) if comb(count + degree, degree) <= affordable]
    factors = [term for degree in degrees for term in combinations_with_replacement(range(count), degree)]
    if len(factors) < 2:
        return False
    design = np.column_stack([scaled[:, list(term)].prod(axis=1) for term in factors])
    return bool(np.std(effect - design @ np.linalg.lstsq(design, effect)[0]) < 0.02 * np.std(effect))
