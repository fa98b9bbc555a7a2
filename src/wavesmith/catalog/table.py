"""What the columns of a catalog.csv mean."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.spreadsheet import Sheet, as_number, read_sheet
from wavesmith._util.inputs.text_files import FAILED_FORMULA
from wavesmith.catalog.quantities import is_inverted

TABLE_NAME = "catalog.csv"
EXTRAPOLATE = "extrapolate"
_POSITIVE_COLUMNS = ("adm_mass", "field_mass", "remnant_mass", "radius")
FIXED_NUMERIC_COLUMNS = (*_POSITIVE_COLUMNS, "remnant_spin")
_TEXT_COLUMNS = ("path", "name", "resolution", "synthetic", "orbit_sense", "overall_sign")
_FIXED_COLUMNS = (*FIXED_NUMERIC_COLUMNS, *_TEXT_COLUMNS)

_NOTHING = ("", "-", "na", "n/a", "#n/a", "nan", "none", "null")
# With a unit, as a fraction, or in groups of thousands.
_MEANT_AS_NUMBER = re.compile(
    r"[-+\d.,]*\d\s*(?:°|%|deg|degrees|rad|M|pi|π)|\d+/\d+|-?\d+(?:[\s',.]\d{3})+(?:[.,]\d+)?"
)


@dataclass(frozen=True)
class Row:
    """`parameters` holds every numeric column without a fixed meaning, whether or not it varies."""

    name: str
    path: Path
    parameters: dict[str, float] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    synthetic: bool = False
    orbit_sense: str | None = None
    overall_sign: float | str | None = None


def read_table(table: Path) -> list[Row]:
    """One `Row` for each run."""
    sheet = read_sheet(table, ["path"], _FIXED_COLUMNS, labels=("path", "name"))
    if not sheet.rows:
        raise InputError(f"{table}: lists no runs. Add one row for each, below the header.")
    numeric = {name for name in sheet.rows[min(sheet.rows)] if _is_numeric(sheet, name)} - {*_FIXED_COLUMNS}
    return [_row(sheet, line, numeric) for line in sheet.rows]


def checked_value(where: object, name: str, value: float | None) -> float:
    """A number for the quantity `name`, once it is known to be possible."""
    if value is None or (name in (*_POSITIVE_COLUMNS, "mass_ratio") and not 1e-30 < value < 1e30):
        kind = "a positive number" if name in (*_POSITIVE_COLUMNS, "mass_ratio") else "a number"
        raise InputError(f"{where}: `{name}` must be {kind}. Correct it.")
    if name == "mass_ratio" and is_inverted(value):
        raise InputError(
            f"{where}: `mass_ratio` must be 1 or more, the inverse of Bilby's. Write {1 / value:g}, or give "
            "the column another name."
        )
    return max(value, 1.0) if name == "mass_ratio" else value


def _is_numeric(sheet: Sheet, column: str) -> bool:
    """A column of notes may hold a stray number, and a column of numbers a typing error."""
    cells = [row[column] for row in sheet.rows.values()]
    cells = [
        cell for cell in cells if cell.lower() not in _NOTHING and not re.fullmatch(FAILED_FORMULA, cell)
    ]
    numbers = [cell for cell in cells if _value(column, cell) is not None or _MEANT_AS_NUMBER.fullmatch(cell)]
    is_note = column in ("note", "notes", "comment", "comments", "description", "remarks")
    return not is_note and len(numbers) >= max(len(cells) / 2, 1)


def _value(column: str, cell: str) -> float | None:
    return as_number(cell.replace(",", "."), bound_allowed=column.startswith("ecc"))


def _row(sheet: Sheet, line: int, numeric: set[str]) -> Row:
    cells = sheet.rows[line]
    if not cells["path"] or "\0" in cells["path"]:
        raise InputError(f"{sheet.file}, line {line}: has no `path`. Fill it in, or remove the line.")
    path = Path(cells["path"].replace("\\", "/"))
    path = Path.home().joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path

    def number(column: str) -> float:
        where = f"{sheet.file}, line {line}, at {cells[column]!r}"
        return checked_value(where, column, _value(column, sheet.with_point(line, column)))

    def setting(column: str) -> str | None:
        return None if (cell := cells.get(column, "").lower()) in _NOTHING else cell

    metadata: dict[str, Any] = {}
    for column, cell in cells.items():
        if column in numeric or (column in _TEXT_COLUMNS and column != "resolution") or not setting(column):
            continue
        if column == "radius" and cell.lower() == EXTRAPOLATE:
            metadata[column] = EXTRAPOLATE
        else:
            metadata[column] = number(column) if column in FIXED_NUMERIC_COLUMNS else cell
    return Row(
        name=cells.get("name") or path.name or sheet.file.resolve().parent.name,
        path=sheet.file.parent / path,
        parameters={column: number(column) for column in cells if column in numeric},
        metadata=metadata,
        # Spreadsheets translate TRUE, so anything but a denial keeps the label.
        synthetic=setting("synthetic") not in (None, "false", "no", "n", "f", "0", "0.0"),
        orbit_sense=setting("orbit_sense"),
        overall_sign=(sign := setting("overall_sign")) and sign.replace(",", "."),
    )
