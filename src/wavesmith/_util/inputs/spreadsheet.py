"""The cells of a CSV table, however a person or a spreadsheet has saved it."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.limits import MOST_TABLE_BYTES, MOST_TABLE_COLUMNS, check_run_count
from wavesmith._util.inputs.text_files import COMMON_FAILED_FORMULA, FAILED_FORMULA, read_text

_HEADER_WITHIN_LINES = 1000
_COMMENT = re.compile(r"^\s*#+(?![#,;\t|])")  # a lone # is the name of a column
# A spreadsheet's failed formula, such as #DIV/0! or #N/A, is a cell: its row is not commented out.
_COMMENTED_ROW = re.compile(
    rf"""(?![ "]*(?:{FAILED_FORMULA}[ "]*[,;\t|](?!\s*$)|{COMMON_FAILED_FORMULA}[\s",;|]*$))[ "]*#"""
)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a thousand and more, or one and a bit


def as_number(value: Any, bound_allowed: bool = False) -> float | None:
    """A finite number, also from text. With `bound_allowed`, "<0.0001" gives 0.0001."""
    if isinstance(value, str):
        text = value.strip().strip('"').replace("\N{MINUS SIGN}", "-")
        text = text.lstrip("<~= ") if bound_allowed else text
        value = float(text) if _NUMBER.fullmatch(text) else None
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        return None
    return float(value) if -1e300 < value < 1e300 else None


@dataclass(frozen=True)
class Sheet:
    file: Path
    rows: dict[int, dict[str, str]]  # by the line on which each begins, then by column in lower case
    decimal_mark: str | None  # None where the file leaves it open

    def with_point(self, line: int, column: str) -> str:
        """A cell that is to be a number, with a point for its decimal mark."""
        cell = self.rows[line][column]
        if _GROUPED.fullmatch(cell) and cell[-4] != (self.decimal_mark or "."):
            raise InputError(
                f"{self.file}, line {line}: `{column}` is {cell}, which may be {cell[:-4]}{cell[-3:]} or "
                f"{cell.replace(',', '.')}. Write every number with a decimal point and no grouping."
            )
        return cell.replace(",", ".")


def read_sheet(file: Path, keys: Sequence[str], known: Collection[str], labels: Collection[str]) -> Sheet:
    """The header names one of `keys`. Names in `known` may have spaces; `labels` hold no numbers."""
    text = re.sub("[\u200b\ufeff]", "", read_text(file, MOST_TABLE_BYTES))  # pasted in, and invisible
    lines = io.StringIO(text).readlines()
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise InputError(f"{file}: is not text in UTF-8. Save it as CSV UTF-8.")
    start, delimiter, titles = _find_header(file, lines, keys)
    header = [name if (name := re.sub(r"[\s-]+", "_", title)) in known else title for title in titles]
    if len(header) > MOST_TABLE_COLUMNS:
        raise InputError(f"{file}: has more than the limit of {MOST_TABLE_COLUMNS} columns. Remove some.")
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{file}: two columns are named `{twice[0]}`, letter case aside. Rename one.")

    rows = {}
    for line, cells in _rows(file, lines, start + 1, delimiter):
        named = list(zip_longest(header, cells, fillvalue=""))
        # A first column without a name is the row index that pandas and R write.
        if any(cell and not name for name, cell in named[1:]):
            raise InputError(
                f"{file}, line {line}: has a cell under no column name. Name every column, and write "
                "decimals with points."
            )
        if any(cells) and [cell.lower() for cell in cells] != titles:
            rows[line] = {name: cell for name, cell in named if name}
            check_run_count(file, len(rows))
    cells = [cell for row in rows.values() for column, cell in row.items() if column not in labels]
    return Sheet(file, rows, _decimal_mark(cells, delimiter))


def _find_header(file: Path, lines: list[str], keys: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line with one of the cells `keys`; a commented one only where there is no other."""
    named = [(number, line.lower()) for number, line in enumerate(lines[:_HEADER_WITHIN_LINES])]
    for number, line in sorted(named, key=lambda each: bool(_COMMENT.match(each[1]))):
        for delimiter in ",;\t|" * any(key in line for key in keys):
            with suppress(csv.Error):
                [cells] = csv.reader([_COMMENT.sub("", line)], delimiter=delimiter, skipinitialspace=True)
                if set(keys) & set(titles := [cell.strip() for cell in cells]):
                    return number, delimiter, titles
    raise InputError(
        f"{file}: needs a header with a `{'` or `'.join(keys)}` column, "
        "and commas, semicolons or tabs between cells."
    )


def _rows(file: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The number of the line on which each row begins, and its cells."""
    kept = ("\n" if _COMMENTED_ROW.match(line) else line for line in lines[start:])
    reader, first = csv.reader(kept, delimiter=delimiter, skipinitialspace=True), start
    try:
        for cells in reader:
            end = start + reader.line_num
            # An unclosed quotation mark would swallow the rows below it.
            if end - first > 1 and "".join(lines[first:end]).count('"') % 2:
                raise csv.Error("a quotation mark is never closed")
            yield first + 1, [cell.strip() for cell in cells]
            first = end
    except csv.Error as error:
        raise InputError(f"{file}, line {first + 1}: is not CSV ({error}). Mend that line.") from error


def _decimal_mark(cells: list[str], delimiter: str) -> str | None:
    """The mark in the numbers that can be read in one way only, or else the one that goes with semicolons."""
    numbers = [cell for cell in cells if as_number(cell.replace(",", "."), True) is not None]
    for telling in ([cell for cell in numbers if not _GROUPED.fullmatch(cell)], numbers * (delimiter == ";")):
        if marks := [mark for mark in ".," if any(mark in cell for cell in telling)]:
            return marks[0] if len(marks) == 1 else None
    return None
