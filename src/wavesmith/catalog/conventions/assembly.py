"""What is settled for runs together: their conventions, and which of their quantities vary.

Also the checks on runs that come from Python, which no reader has seen.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith._util.inputs import limits
from wavesmith.catalog.conventions.lal_frame import in_standard_sense, with_orbit_sense
from wavesmith.catalog.conventions.signs import in_standard_sign, with_declared_sign
from wavesmith.catalog.conventions.sizes import check_sizes
from wavesmith.catalog.quantities import as_number, varies
from wavesmith.catalog.record import AnyRun, RunRecord
from wavesmith.catalog.table import FIXED_NUMERIC_COLUMNS, checked_value


def in_standard_conventions(runs: list[AnyRun]) -> list[AnyRun]:
    """With a falling phase and one overall sign. The list is changed in place, to save memory."""
    return in_standard_sign(in_standard_sense(runs))


def with_constants_set_aside(runs: Sequence[AnyRun]) -> Iterator[AnyRun]:
    """The runs with every quantity that does not vary among them moved to their metadata."""
    constant = set()
    for name in {name for run in runs for name in run.parameters} if len(runs) > 1 else ():
        values = [run.parameters[name] for run in runs if name in run.parameters]
        # A spin that only one run states is no constant, unless it is nothing.
        if not varies(name, values if len(values) > 1 else [*values, float(name == "mass_ratio")]):
            constant.add(name)
    for run in runs:
        varying = {name: value for name, value in run.parameters.items() if name not in constant}
        aside = {name: value for name, value in run.parameters.items() if name in constant}
        yield replace(run, parameters=varying, metadata={**run.metadata, **aside})


def check_names_differ(where: object, names: Iterable[str], mend: str) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"{where}: {count} runs are named {name!r}. {mend}")


def checked_runs(given: Iterable[AnyRun]) -> tuple[AnyRun, ...]:
    runs = list(islice(given, limits.MOST_RUNS + 1))
    if not runs or not all(isinstance(run, RunRecord) for run in runs):
        raise InputError("A catalog needs one run or more. Make each with Run.from_arrays or open_run.")
    limits.check_run_count("The catalog", len(runs))
    check_names_differ("The catalog", (run.name for run in runs), "Give each its own name.")
    runs = collected("The catalog", map(_checked_copy, runs), len(runs))
    check_sizes(runs)
    return tuple(with_constants_set_aside(in_standard_conventions(runs)))


def checked_run(run: AnyRun, orbit_sense: object, overall_sign: object) -> AnyRun:
    runs = [with_declared_sign(with_orbit_sense(_checked_copy(run), orbit_sense), overall_sign)]
    check_sizes(runs)
    return in_standard_conventions(runs)[0]


def collected(where: object, lazy_runs: Iterable[AnyRun], count: int) -> list[AnyRun]:
    """The runs, refused early where the first few show that all cannot fit in memory."""
    runs, held_bytes = [], 0
    for run in lazy_runs:
        runs.append(run)
        held_bytes += run.times.nbytes * (1 + 2 * len(run.modes))
        limits.check_fits_in_memory(where, held_bytes * (count / len(runs) if len(runs) >= 10 else 1))
    return runs


def _checked_copy(run: AnyRun) -> AnyRun:
    if not isinstance(run.name, str) or not run.name:
        raise InputError(f"{run.name!r} is no name for a run. Give some text.")
    if run.quantity not in ("psi4", "strain"):
        raise InputError(f'{run.name}: the quantity is {run.quantity!r}. It must be "psi4" or "strain".')
    times = _array(run, "times", run.times, float)
    if len(times) < 2 or not np.isfinite(times).all() or not (np.diff(times) > 0).all():
        raise InputError(f"{run.name}: needs two or more finite times that rise. Sort them and drop repeats.")
    if not hasattr(run.modes, "items") or not run.modes:
        raise InputError(f"{run.name}: has no modes. Give them as {{(2, 2): array, ...}}.")
    limits.check_run_size(run.name, len(times), len(run.modes))
    modes = {}
    for mode, series in run.modes.items():
        whole = isinstance(mode, tuple) and len(mode) == 2 and all(isinstance(n, Integral) for n in mode)
        if not whole or mode[0] < max(2, abs(mode[1])):
            raise InputError(f"{run.name}: {mode!r} is no mode. Use (l, m) with l >= 2 and |m| <= l.")
        limits.check_ell(run.name, mode[0])
        values = modes[int(mode[0]), int(mode[1])] = _array(run, f"mode {mode}", series, complex)
        if len(values) != len(times):
            raise InputError(
                f"{run.name}: mode {mode} has {len(values)} samples for {len(times)} times. Match them."
            )
    parameters, metadata = {}, dict(run.metadata)
    for name, value in run.parameters.items():
        if not isinstance(name, str) or as_number(value) is None:
            raise InputError(f"{run.name}: the parameter {name!r} is {value!r}. It must be a finite number.")
        parameters[name] = checked_value(run.name, name, float(value))
    for name in set(FIXED_NUMERIC_COLUMNS) & {*parameters, *metadata}:
        metadata[name] = checked_value(run.name, name, as_number(parameters.pop(name, metadata.get(name))))
    return replace(
        run, times=times, modes=dict(sorted(modes.items())), parameters=parameters, metadata=metadata
    )


def _array(run: RunRecord, what: str, values: Any, kind: type) -> Any:
    try:
        array = np.asarray(values)
        if array.ndim == 1:
            return array.astype(kind, casting="same_kind")
    except TypeError, ValueError:
        pass
    numbers = "real numbers" if kind is float else "complex numbers"
    raise InputError(f"{run.name}: {what} must be a one-dimensional array of {numbers}.")
