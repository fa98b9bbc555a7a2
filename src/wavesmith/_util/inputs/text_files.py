"""Text files of numbers, plain or compressed, as programs and spreadsheets write them."""

import bz2
import gzip
import io
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.limits import MOST_TEXT_BYTES

_UNPACKERS: dict[str, Callable[..., Any]] = {"gz": gzip.open, "bz2": bz2.open}
COMPRESSED_SUFFIX = r"(?:\.gz|\.bz2)?"
TABLE_SUFFIX = rf"\.(?:dat|txt|asc|csv|tsv){COMPRESSED_SUFFIX}"

# What a spreadsheet saves in place of a number. It starts with #, but its row is no comment. Other languages
# have other words, which only the cells beside them tell from a comment such as #TODO!.
COMMON_FAILED_FORMULA = (
    r"(?:#(?:[¡¿]?(?:DIV/0|NULL|N[UÚ]M|REF|VALUE|VALOR|VALEUR|NAME|NOM|NOMBRE|SPILL|CALC|ERROR|BEZUG|WERT|ZAHL)[!?]"
    r"|N[/.]?[ABDV]|\u041d/\u0414)|Err:\d{3})"
)
FAILED_FORMULA = rf"(?:{COMMON_FAILED_FORMULA}|#[^\sa-z#,;|][^a-z#,;|\t\n]{{1,20}}[!?]|#GETTING_DATA)"

# A compressed file may unpack to this many bytes, or to this many times its size, whichever is more.
_ALWAYS_ALLOWED_BYTES = 2**27
_MOST_COMPRESSION = 20

_NUMBER = r"(?i:[-+]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:[ed][-+]?\d+)?|nan|inf(?:inity)?))"
_FIRST_ROW = re.compile(rf'^[ \t"]*{_NUMBER}(?=[\s,;"]|\Z)', re.MULTILINE)
_NOT_COMMA_SEPARATED = re.compile(r"[^#\n]*;|[ \t]*[^\s#]*\d[ \t]+[-+\d]")
_ENDS_LIKE_A_ROW = re.compile(r"^[^#=]*\d[.eE][-+]?\d+\W*$")  # a damaged first row is no title
_FAILED_ROW = re.compile(
    rf'\n[ \t"]*(?:{COMMON_FAILED_FORMULA}|(?:{FAILED_FORMULA}|#{{3,}}(?=[,;\t]))[ \t,;"]+'
    rf'(?:{FAILED_FORMULA}|{_NUMBER}))(?:[ \t"]*$|[ \t"]*[,;\t].*| +[-+.\d#].*)',
    re.MULTILINE,
)
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])[dD](?=[-+]?\d)")


@dataclass(frozen=True)
class Columns:
    header: str  # all that stands above the first row of numbers
    rows: RealArray  # (row, column); (0, 0) where there are none


def read_bytes(path: str | Path, most_bytes: int = MOST_TEXT_BYTES, head_only: bool = False) -> bytes:
    """The content, unpacked where the name ends in .gz or .bz2. `head_only` cuts it at `most_bytes`."""
    unpack = _UNPACKERS.get(str(path).rpartition(".")[2].lower())
    try:
        status = os.stat(path)  # noqa: PTH116 - making a Path costs as much as reading a small file
        if not stat.S_ISREG(status.st_mode):  # a device or a pipe may never end
            raise InputError(f"{path}: is not an ordinary file. Check the path.")
        size = status.st_size
        with (unpack or io.FileIO)(path, "rb") as file:
            if head_only:
                return file.read(most_bytes)
            if unpack:
                most_bytes = min(most_bytes, max(_ALWAYS_ALLOWED_BYTES, _MOST_COMPRESSION * size))
                content = file.read(most_bytes + 1)
                size = len(content)
            elif size <= most_bytes:
                content = file.read()
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file. Check the path.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read ({error}). Check the path, or copy it again.") from error
    if size > most_bytes:
        raise InputError(f"{path}: holds more than the limit of {most_bytes / 2**20:,.0f} MiB. Cut it down.")
    return content


def read_text(path: str | Path, most_bytes: int = MOST_TEXT_BYTES, head_only: bool = False) -> str:
    """As `read_bytes`, with every line end as \\n. What is not UTF-8 becomes U+FFFD."""
    text = read_bytes(path, most_bytes, head_only).decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_columns(path: str | Path, most_rows: int, interrupted: bool = False) -> Columns:
    """The numbers in a file. `interrupted` drops the lines that a killed job may have left unfinished."""
    text = read_text(path).replace("\N{MINUS SIGN}", "-")
    if "\0" in text[:512]:
        raise InputError(f"{path}: is not plain text. Save it as columns of numbers, in UTF-8.")
    start = first.start() if (first := _FIRST_ROW.search(text)) else len(text)
    header, body = text[:start], text[start:]
    # Such a row would pass for a comment, for a title, or for the last line of a killed job.
    text = "\n" + (text if "#" in body or "Err:" in body[-1000:] else header)
    if failed := _FAILED_ROW.search(text):
        raise _broken(path, text.count("\n", 0, failed.end()), failed[0])
    if body and (damaged := _ENDS_LIKE_A_ROW.match(header.rstrip().rpartition("\n")[2][:500])):
        raise _broken(path, header.rstrip().count("\n") + 1, damaged[0])
    if len(body) > most_rows and body.count("\n", 0, -1) >= most_rows:
        raise InputError(f"{path}: has more than the limit of {most_rows:,} rows. Thin it or cut it.")
    body = _without_cut_end(_spaced(body)) if interrupted else _spaced(body)
    if not body:
        return Columns(header, np.empty((0, 0)))
    try:
        # Lines in a list are read faster, but would treble the memory that a large file takes.
        rows = np.loadtxt(body.split("\n") if len(body) < 2**20 else io.BytesIO(body.encode()), ndmin=2)
    except ValueError:
        rows = np.loadtxt(_whole_rows(path, body, header.count("\n") + 1, interrupted), ndmin=2)
    return Columns(header, rows)


def _whole_rows(path: str | Path, body: str, first_line: int, interrupted: bool) -> Iterator[str]:
    """A broken line may go if it is the last, or if a restart that goes back in time was appended to it."""
    width, time, broken = len(_cells(body.partition("\n")[0])), None, None
    row = re.compile(" ".join([_NUMBER] * min(width, 1000)), re.ASCII)
    for number, line in enumerate(body.split("\n"), first_line):
        if not (cells := _cells(line)):
            continue
        if not row.fullmatch(text := " ".join(cells)) or "," in text:
            if broken or not interrupted or time is None:
                raise _broken(path, *broken or (number, line))
            broken = number, line
        elif broken and time is not None and float(cells[0]) > time:
            raise _broken(path, *broken)
        else:
            time, broken = float(cells[0]), None
            yield text
    if broken and len(_cells(broken[1])) > width:
        raise _broken(path, *broken)


def _broken(path: str | Path, number: int, line: str) -> InputError:
    return InputError(
        f"{path}: line {number} ({line.strip()[:80]!r}) is not a row of plain numbers like the others. "
        "Mend or remove that line."
    )


def _cells(line: str) -> list[str]:
    return line.partition("#")[0].split()


def _without_cut_end(body: str) -> str:
    """A cut number can still be a number: 1.5e-07 becomes 1.5. It is shorter than those above it."""
    if body.endswith("\n"):
        return body
    endings = ["".join(_cells(line)[-1:]).lstrip("+-").lower() for line in body[-4000:].split("\n")[-11:]]
    above, last = [ending for ending in endings[:-1] if ending], endings[-1]
    lacks_exponent = "e" in "".join([*above[-1:], last]) and not re.search(r"e[-+]?\d\d", last)
    is_cut = not above or len(last) < min(map(len, above)) or lacks_exponent
    return body.rpartition("\n")[0] if is_cut else body


def _spaced(body: str) -> str:
    """Rows with spaces between cells and points for decimals."""
    if "," in body and not _NOT_COMMA_SEPARATED.match(body, 0, 4096):
        body = body.replace(",", " ")
    elif "." not in body:  # points beside commas are left to fail: one of the two would group thousands
        body = body.replace(",", ".")
    body = body.replace(";", " ").replace('"', " ")
    return _FORTRAN_EXPONENT.sub("e", body) if "D" in body or "d" in body else body
