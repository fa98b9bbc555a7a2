"""`open_run` and `open_catalog`: from a path to runs in the package's conventions."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.limits import check_run_count, check_run_size
from wavesmith._util.progress import announce
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.conventions import assembly
from wavesmith.catalog.conventions.lal_frame import with_orbit_sense
from wavesmith.catalog.conventions.signs import with_declared_sign
from wavesmith.catalog.conventions.sizes import check_sizes
from wavesmith.catalog.quantities import as_number, varies
from wavesmith.catalog.radius import radii_to_extrapolate, read_at_best_radius, stored_radius
from wavesmith.catalog.readers import find_run, is_readable, self_describing_runs
from wavesmith.catalog.readers.folders import entries
from wavesmith.catalog.readers.found_run import FoundRun
from wavesmith.catalog.readers.series import scale
from wavesmith.catalog.record import OrbitSense
from wavesmith.catalog.run import Run
from wavesmith.catalog.table import EXTRAPOLATE, TABLE_NAME, Row, checked_value, read_table
from wavesmith.waveform.modes import Mode, completed_modes, labels

Radius = float | Literal["extrapolate"] | None


def open_run(
    path: str | Path,
    adm_mass: float | None = None,
    radius: Radius = None,
    orbit_sense: OrbitSense | None = None,
    overall_sign: int | None = None,
) -> Run:
    """Read one simulation. The keywords mean what catalog.csv's columns do; see docs/formats.md."""
    path = Path(path)
    if _table_in(path):
        raise InputError(f"{path}: is a catalog. Name one of its runs, or open it with open_catalog.")
    metadata = {} if adm_mass is None else {"adm_mass": checked_value(path, "adm_mass", as_number(adm_mass))}
    row = Row(
        path.resolve().name, path, metadata=metadata, orbit_sense=orbit_sense, overall_sign=overall_sign
    )
    return assembly.in_standard_conventions(_open_rows(path, [row], radius, None))[0]


def open_catalog(path: str | Path, radius: Radius = None, modes: Collection[Mode] | None = None) -> Catalog:
    """Read the runs that a catalog.csv lists, or a folder of SXS or LVCNR runs.

    `path` is the table or the folder. `modes` keeps only those, with their -m partners, to save memory.
    """
    path = Path(path)
    if table := _table_in(path):
        rows = read_table(table)
        assembly.check_names_differ(
            table, (row.name for row in rows), "Give each its own in a `name` column."
        )
    else:
        rows = [Row(member.name, member) for member in self_describing_runs(path)]
        check_run_count(path, len(rows))
    if not rows:
        cause = "is no catalog" if path.exists() else "no such file or folder"
        raise InputError(
            f"{path}: {cause}. Give a folder of runs with a {TABLE_NAME} that has a `path` column, or a "
            "folder of SXS or LVCNR runs."
        )
    runs = assembly.in_standard_conventions(_open_rows(path, rows, radius, modes))
    runs = _with_one_set_of_parameters(runs, rows)
    return Catalog(tuple(assembly.with_constants_set_aside(runs)), path)


def as_catalog(runs: Catalog | Run | str | Path) -> Catalog:
    """A catalog or one run, opened where it is a path."""
    if isinstance(runs, str | Path):
        runs = open_catalog(runs) if is_catalog(Path(runs)) else open_run(runs)
    return Catalog((runs,), runs.path) if isinstance(runs, Run) else runs


def is_catalog(path: Path) -> bool:
    return _table_in(path) is not None or len(self_describing_runs(path)) > 1


def _table_in(path: Path) -> Path | None:
    if path.suffix.lower() in (".csv", ".tsv", ".txt") and not path.is_dir():
        return None if is_readable(path) else path
    return max((entry for entry in entries(path) if entry.name.lower() == TABLE_NAME), default=None)


def _with_one_set_of_parameters(runs: list[Run], rows: list[Row]) -> list[Run]:
    """A table with parameters of its own names them all, and what the runs state is only metadata."""
    columns = rows[0].parameters
    if not any(varies(name, [run.parameters[name] for run in runs]) for name in columns):
        return runs

    def narrowed(run: Run) -> Run:
        aside = {name: value for name, value in run.parameters.items() if name not in columns}
        kept = {name: run.parameters[name] for name in columns}
        return replace(run, parameters=kept, metadata=aside | dict(run.metadata))

    return list(map(narrowed, runs))


def _open_rows(where: Path, rows: list[Row], radius: Radius, modes: Collection[Mode] | None) -> list[Run]:
    announce(f"Reading {where}")
    if radius not in (None, EXTRAPOLATE):
        if as_number(radius) is None:
            raise InputError(f'{where}: the radius is {radius!r}. Give a number or "{EXTRAPOLATE}".')
        radius = as_number(radius)
    on_disk = [find_run(row.path) for row in rows]
    if radius is not None and not any(found.radii for found in on_disk):
        raise InputError(f"{where}: offers no choice of extraction radius. Leave the radius out.")

    groups: dict[float | str | None, list[int]] = {}
    for index, (row, found) in enumerate(zip(rows, on_disk, strict=True)):
        wanted = row.metadata.get("radius", "best") if radius is None else radius
        groups.setdefault(wanted if found.radii else None, []).append(index)
    runs: dict[int, Run] = {}
    for wanted, indices in groups.items():
        members = [(rows[index], on_disk[index]) for index in indices]
        runs |= zip(indices, _read_group(where, members, wanted, modes), strict=True)
    in_order = [runs[index] for index in range(len(rows))]
    check_sizes(in_order)
    return in_order


def _read_group(
    where: Path,
    members: list[tuple[Row, FoundRun]],
    wanted: float | str | None,
    modes: Collection[Mode] | None,
) -> list[Run]:
    """Runs whose radius is chosen in the same way: none, a number, "best" or "extrapolate"."""

    def read_all(radii: Sequence[float | None]) -> list[Run]:
        runs = (_read(*member, modes, radius) for member, radius in zip(members, radii, strict=True))
        return assembly.collected(where, runs, len(members))

    if wanted is None:
        return read_all([None] * len(members))
    if not isinstance(wanted, str):
        return read_all([stored_radius(row.path, found.radii, wanted) for row, found in members])
    shared = sorted(set.intersection(*(set(found.radii) for _, found in members)))
    if not shared:
        raise InputError(f"{where}: its runs share no extraction radius. Add a `radius` column.")
    best = read_at_best_radius(shared, lambda radius: read_all([radius] * len(members)))
    if wanted != EXTRAPOLATE or best[0].radius == math.inf:
        return best
    from wavesmith.catalog.extrapolation import extrapolated  # SciPy's splines are slow to import

    return [extrapolated(run, radii_to_extrapolate(where, shared, best[0].radius)) for run in best]


def _read(row: Row, found: FoundRun, wanted: Collection[Mode] | None, radius: float | None) -> Run:
    run = found.read(radius)
    check_run_size(row.path, len(run.times), len(run.modes))  # a tilted frame adds the modes that were absent
    kept = set(completed_modes(wanted or run.modes))
    modes = {mode: series for mode, series in run.modes.items() if mode in kept}
    if not modes:
        raise InputError(f"{row.path}: has none of the modes asked for. Choose from {labels(run.modes)}.")
    run = replace(
        run,
        name=row.name,
        modes=modes,
        path=row.path,
        parameters={**run.parameters, **row.parameters},
        metadata={**run.metadata, **row.metadata},
        synthetic=run.synthetic or row.synthetic,
        radius=radius,
        radii=found.radii,
        at_radius=partial(_read, row, found, wanted) if found.radii else None,
    )
    run = with_declared_sign(with_orbit_sense(run, row.orbit_sense), row.overall_sign)
    mass = run.metadata.get("adm_mass")
    if run.units == "M" or mass is None:
        return run
    scale(run.modes, mass if run.quantity == "psi4" else 1 / mass)
    return replace(run, times=run.times / mass, units="M")
