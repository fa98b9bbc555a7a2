"""The cells of a catalog.csv, however a person or a spreadsheet has saved it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith._util.limits import MOST_TABLE_BYTES, MOST_TABLE_COLUMNS, check_run_count
from wavesmith._util.text_files import COMMON_FAILED_FORMULA, FAILED_FORMULA, read_bytes
from wavesmith.catalog.quantities import as_number

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 1000
_COMMENT = re.compile(r"^\s*#+(?![#,;\t|])")  # a lone # is the name of a column
# A spreadsheet's failed formula, such as #DIV/0! or #N/A, is a cell: its row is not commented out.
_COMMENTED_ROW = re.compile(
    rf"""(?![ "]*(?:{FAILED_FORMULA}[ "]*[,;\t|](?!\s*$)|{COMMON_FAILED_FORMULA}[\s",;|]*$))[ "]*#"""
)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a thousand and more, or one and a bit


@dataclass(frozen=True)
class Record:
    line: int
    cells: dict[str, str]  # by the column's name in lower case


@dataclass(frozen=True)
class Sheet:
    file: Path
    columns: list[str]
    records: list[Record]
    decimal_mark: str | None  # None where the file leaves it open

    def number(self, record: Record, column: str) -> float | None:
        """The cell's value, or None where it is no number."""
        cell = record.cells[column]
        if (
            _GROUPED.fullmatch(cell)
            and cell[-4] != self.decimal_mark
            and (cell[-4] == "," or self.decimal_mark)
        ):
            raise InputError(
                f"{self.file}, line {record.line}: `{column}` is {cell}, which may be "
                f"{cell[:-4]}{cell[-3:]} or {cell.replace(',', '.')}. Write every number with a decimal "
                "point and no thousands separator."
            )
        return cell_value(column, cell)


def cell_value(column: str, cell: str) -> float | None:
    return as_number(cell.replace(",", "."), bound_allowed=column.startswith("ecc"))


def read_sheet(file: Path, known_columns: Collection[str]) -> Sheet:
    """Names of `known_columns` may be written with spaces or hyphens, as in "ADM mass"."""
    try:
        text = read_bytes(file, MOST_TABLE_BYTES).decode("utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{file}: is not text in UTF-8. Save it as CSV UTF-8.") from error
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter, titles = _find_header(file, lines)
    header = [name if (name := re.sub(r"[\s-]+", "_", title)) in known_columns else title for title in titles]
    if len(header) > MOST_TABLE_COLUMNS:
        raise InputError(f"{file}: has more than the limit of {MOST_TABLE_COLUMNS} columns. Remove some.")
    columns = [name for name in header if name]
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f"{file}: two columns are named `{twice[0]}`, letter case aside. Rename one.")

    records: list[Record] = []
    for line, cells in _rows(file, lines, start + 1, delimiter):
        if not any(cells) or [cell.lower() for cell in cells] == titles:
            continue
        # A first column without a name is the row index that pandas and R write.
        named = header + [""] * (len(cells) - len(header))
        if any(cell and not name for name, cell in zip(named[1:], cells[1:], strict=False)):
            raise InputError(
                f"{file}, line {line}: has a cell under no column name. Name every column, and write "
                "decimals with points."
            )
        filled = dict(zip(named, cells, strict=False))
        records.append(Record(line, {name: filled.get(name, "") for name in columns}))
        check_run_count(file, len(records))
    if not records:
        raise InputError(f"{file}: lists no runs. Add one row for each, below the header.")
    return Sheet(file, columns, records, _decimal_mark(records, delimiter))


def _find_header(file: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line with a cell `path`; a commented one only where there is no other."""
    candidates = [
        (_COMMENT.match(line) is not None, number, _COMMENT.sub("", line))
        for number, line in enumerate(lines[:_HEADER_WITHIN_LINES])
        if "path" in line.lower()
    ]
    for _, number, line in sorted(candidates):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                header = _tidy(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
                if "path" in map(str.lower, header):
                    return number, delimiter, [name.lower() for name in header]
    raise InputError(
        f"{file}: needs a header with a `path` column, then one row for each run, with commas, semicolons "
        "or tabs between cells."
    )


def _rows(file: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The number of the line on which each row begins, and its cells."""
    kept = ("\n" if _COMMENTED_ROW.match(line) else line for line in lines[start:])
    reader = csv.reader(kept, delimiter=delimiter, skipinitialspace=True)
    first = start
    try:
        for cells in reader:
            end = start + reader.line_num
            # An unclosed quotation mark would swallow the runs below it.
            if end - first > 1 and "".join(lines[first:end]).count('"') % 2:
                raise csv.Error("a quotation mark is never closed")
            yield first + 1, _tidy(cells)
            first = end
    except csv.Error as error:
        raise InputError(f"{file}, line {first + 1}: is not CSV ({error}). Mend that line.") from error


def _tidy(cells: list[str]) -> list[str]:
    return [cell.strip().strip("\u200b\ufeff") for cell in cells]


def _decimal_mark(records: list[Record], delimiter: str) -> str | None:
    """The mark in the numbers that can be read in one way only, or else the one that goes with semicolons."""
    numbers = [
        cell
        for record in records
        for column, cell in record.cells.items()
        if column not in ("path", "name") and cell_value(column, cell) is not None
    ]
    for cells in ([cell for cell in numbers if not _GROUPED.fullmatch(cell)], numbers * (delimiter == ";")):
        if marks := [mark for mark in ".," if any(mark in cell for cell in cells)]:
            return marks[0] if len(marks) == 1 else None
    return None
