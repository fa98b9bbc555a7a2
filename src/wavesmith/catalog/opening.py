"""`open_run` and `open_catalog`: from a path to runs in the package's conventions."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.radius import read_at_best_radius, stored_radius
from wavesmith.catalog.readers import find_source
from wavesmith.catalog.readers.source import Source
from wavesmith.catalog.run import Run
from wavesmith.catalog.table import TABLE_NAME, Row, read_table
from wavesmith.errors import InputError
from wavesmith.progress import announce

_CLEARLY_ROTATING = 0.8
_SOMEWHAT_ROTATING = 0.3


def open_run(path: str | Path, adm_mass: float | None = None, radius: float | None = None) -> Run:
    """Read one simulation. `adm_mass` and `radius` are in its code units."""
    path = Path(path)
    if adm_mass is not None and not 0 < adm_mass < float("inf"):
        raise InputError(f"{path}: adm_mass is {adm_mass}. It must be a positive number.")
    row = Row(path.resolve().name, path, {}, {} if adm_mass is None else {"adm_mass": adm_mass})
    return _open_rows(path, [row], radius)[0]


def open_catalog(path: str | Path, radius: float | None = None) -> Catalog:
    """Read the runs that a catalog.csv lists; `path` is the table or its folder."""
    path = Path(path)
    table = path / TABLE_NAME if path.is_dir() else path
    if not table.is_file():
        raise InputError(f"{table}: no such file. A catalog is a folder of runs with a {TABLE_NAME}.")
    return Catalog(tuple(_open_rows(path, read_table(table), radius)), path)


def is_catalog(path: Path) -> bool:
    return path.suffix.lower() == ".csv" or (path / TABLE_NAME).is_file()


def _open_rows(where: Path, rows: list[Row], radius: float | None) -> list[Run]:
    announce(f"Reading {where}")
    sources = {row.name: find_source(row.path) for row in rows}
    runs, undecided = {}, []
    for row in rows:
        source = sources[row.name]
        wanted = row.metadata.get("radius") if radius is None else radius
        if not source.radii and radius is None:
            runs[row.name] = _read(row, source, None)
        elif wanted is not None:
            runs[row.name] = _read(row, source, stored_radius(row.path, source.radii, wanted))
        else:
            undecided.append(row)
    if undecided:
        shared = set.intersection(*(set(sources[row.name].radii) for row in undecided))
        if not shared:
            raise InputError(f"{where}: its runs share no extraction radius. Add a `radius` column.")
        chosen = read_at_best_radius(
            sorted(shared), lambda radius: [_read(row, sources[row.name], radius) for row in undecided]
        )
        runs |= {run.name: run for run in chosen}
    return _in_standard_sense([runs[row.name] for row in rows])


def _read(row: Row, source: Source, radius: float | None) -> Run:
    run = source.read(radius)
    run = replace(
        run,
        name=row.name,
        path=row.path,
        parameters={**run.parameters, **row.parameters},
        metadata={**run.metadata, **row.metadata},
        synthetic=run.synthetic or row.synthetic,
        radius=radius,
        radii=source.radii,
        at_radius=partial(_read, row, source) if source.radii else None,
    )
    mass = run.metadata.get("adm_mass")
    if run.units == "M" or mass is None:
        return run
    modes = {mode: series * mass for mode, series in run.modes.items()}
    return replace(run, times=run.times / mass, modes=modes, units="M")


def _in_standard_sense(runs: list[Run]) -> list[Run]:
    """Mirror the runs whose phase rises, without cutting a smooth family in two at the threshold."""
    senses = [run.rotation_sense for run in runs]
    if max(senses) < _CLEARLY_ROTATING:
        return runs
    one_family = min(senses) > -_SOMEWHAT_ROTATING
    return [
        _mirrored(run) if one_family or sense > _SOMEWHAT_ROTATING else run
        for run, sense in zip(runs, senses, strict=True)
    ]


def _mirrored(run: Run) -> Run:
    read = run.at_radius
    image = run.mirror_image()
    return image if read is None else replace(image, at_radius=lambda radius: _mirrored(read(radius)))
