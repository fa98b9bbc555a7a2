"""Reading catalog.csv."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wavesmith.errors import InputError

TABLE_NAME = "catalog.csv"
_POSITIVE_COLUMNS = ("adm_mass", "field_mass", "remnant_mass", "radius")
_NUMERIC_COLUMNS = (*_POSITIVE_COLUMNS, "remnant_spin")
_TEXT_COLUMNS = ("path", "name", "resolution", "synthetic")


@dataclass(frozen=True)
class Row:
    name: str
    path: Path
    parameters: dict[str, float]
    metadata: dict[str, Any]
    synthetic: bool = False


def read_table(table: Path) -> list[Row]:
    """One `Row` for each run. Numeric columns that vary, and have no fixed meaning, are parameters."""
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            records = list(csv.DictReader(file, restval=""))
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"{table}: cannot be read ({error}). Save it as CSV in UTF-8.") from error
    if not records or "path" not in records[0]:
        raise InputError(f"{table}: needs a header with a `path` column, then one row for each run.")

    free_columns = [name for name in records[0] if name not in (*_NUMERIC_COLUMNS, *_TEXT_COLUMNS)]
    numeric = [name for name in free_columns if any(_is_number(record[name]) for record in records)]
    values = {name: [_number(table, record, name) for record in records] for name in numeric}
    varying = [name for name in numeric if len(set(values[name])) > 1]

    rows = []
    for index, record in enumerate(records):
        metadata: dict[str, Any] = {
            name: values[name][index] if name in values else record[name]
            for name in (*free_columns, "resolution")
            if name not in varying and record.get(name)
        }
        metadata |= {name: _number(table, record, name) for name in _NUMERIC_COLUMNS if record.get(name)}
        rows.append(
            Row(
                name=record.get("name") or Path(record["path"]).name,
                path=table.parent / record["path"],
                parameters={name: values[name][index] for name in varying},
                metadata=metadata,
                synthetic=record.get("synthetic", "").lower() in ("true", "yes", "1"),
            )
        )
    names = [row.name for row in rows]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{table}: two runs are named {twice!r}. Give each its own in a `name` column.")
    return rows


def _is_number(cell: str) -> bool:
    try:
        return math.isfinite(float(cell))
    except (TypeError, ValueError):
        return False


def _number(table: Path, record: dict[str, str], column: str) -> float:
    cell = record[column]
    if not _is_number(cell) or (column in _POSITIVE_COLUMNS and float(cell) <= 0):
        kind = "a positive number" if column in _POSITIVE_COLUMNS else "a number"
        raise InputError(f"{table}: `{column}` of {record['path']} is {cell!r}. It must be {kind}.")
    return float(cell)
