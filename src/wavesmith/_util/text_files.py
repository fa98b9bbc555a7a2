"""Text files of numbers, plain or compressed, as programs and spreadsheets write them."""

import bz2
import gzip
import io
import os
import re
import stat
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.limits import MOST_TEXT_BYTES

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

_NUMBER = rb"[-+]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:[ed][-+]?\d+)?|nan|inf(?:inity)?)"
_FIRST_ROW = re.compile(rb'^[ \t"]*' + _NUMBER + rb'(?=[\s,;"]|\Z).*', re.IGNORECASE | re.MULTILINE)
_NOT_COMMA_SEPARATED = re.compile(rb"[^#]*;|\s*[^\s#]*\d[ \t]+[-+\d]")
_ENDS_LIKE_A_ROW = re.compile(r"^[^#=]*\d[.eE][-+]?\d+\W*$")  # a damaged first row is no title
_CELL = rf"(?:{FAILED_FORMULA}|(?i:{_NUMBER.decode()}))"
_FAILED_ROW = re.compile(
    rf'^[ \t"]*(?:{COMMON_FAILED_FORMULA}|(?:{FAILED_FORMULA}|#{{3,}}(?=[,;\t]))[ \t,;"]+{_CELL})'
    r'(?:[ \t"]*$|[ \t"]*[,;\t].*| +[-+.\d#].*)',
    re.MULTILINE,
)
_FORTRAN_EXPONENT = re.compile(rb"(?<=[\d.])[dD](?=[-+]?\d)")
_SEPARATORS_TO_SPACES = bytes.maketrans(b',;"', b"   ")


@dataclass(frozen=True)
class Columns:
    header: str  # all that stands above the first row of numbers
    rows: RealArray  # of shape (0, 0) where there are none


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


def read_columns(path: str | Path, most_rows: int, interrupted: bool = False) -> Columns:
    """The numbers in a file. `interrupted` drops the lines that a killed job may have left unfinished."""
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in content[:512]:
        raise InputError(f"{path}: is not plain text. Save it as columns of numbers, in UTF-8.")
    first = _FIRST_ROW.search(content)
    start = first.start() if first else len(content)
    header, body = content[:start].decode(errors="replace"), content[start:]
    del content
    _check_for_failed_formulas(path, header, body)
    if first is None:
        return Columns(header, np.empty((0, 0)))
    if damaged := _ENDS_LIKE_A_ROW.match(header.rstrip().rpartition("\n")[2][:500]):
        raise _broken(path, header.rstrip().count("\n") + 1, damaged[0])
    if len(body) > most_rows and body.count(b"\n", 0, -1) >= most_rows:
        raise InputError(f"{path}: has more than the limit of {most_rows:,} rows. Thin it or cut it.")
    body = _spaced(body)
    if interrupted:
        body = _without_cut_end(body)
        if not body:
            return Columns(header, np.empty((0, 0)))
    try:
        return Columns(header, _parse(body))
    except ValueError as error:
        lines = body.split(b"\n")
        broken = _broken_lines(lines)
        fatal = [number for number in broken if not (interrupted and _is_overwritten(lines, number, broken))]
        if broken and not fatal:
            kept = (line for number, line in enumerate(lines) if number not in broken)
            return Columns(header, _parse(b"\n".join(kept)))
        number = min(fatal, default=0)
        raise _broken(
            path, header.count("\n") + number + 1, lines[number].decode(errors="replace")
        ) from error


def _check_for_failed_formulas(path: str | Path, header: str, body: bytes) -> None:
    """Their rows would pass for comments, for a title, or for the last line of a killed job."""
    if failed := _FAILED_ROW.search(header):
        raise _broken(path, header.count("\n", 0, failed.start()) + 1, failed[0])
    if b"#" not in body and b"Err:" not in body[-1000:]:
        return
    last_line = body.rfind(b"\n", 0, -1) + 1
    comments = [found.span() for found in re.finditer(rb"#.*", body)]
    for start, end in [*comments, (last_line, len(body))]:
        line = body[body.rfind(b"\n", 0, start) + 1 : end].decode(errors="replace")
        if _FAILED_ROW.match(line):
            raise _broken(path, header.count("\n") + body.count(b"\n", 0, start) + 1, line)


def _broken(path: str | Path, number: int, line: str) -> InputError:
    return InputError(
        f"{path}: line {number} ({line.strip()[:80]!r}) is not a row of plain numbers like the others. "
        "Mend or remove that line."
    )


def _parse(body: bytes) -> RealArray:
    # Lines in a list are read faster, but would treble the memory that a large file takes.
    lines = body.decode("latin-1").split("\n") if len(body) < 2**20 else io.BytesIO(body)
    return np.loadtxt(lines, ndmin=2, encoding="latin-1")


def _cells(line: bytes) -> list[bytes]:
    return line.partition(b"#")[0].split()


def _broken_lines(lines: list[bytes]) -> set[int]:
    """The first few lines that are not as many numbers as the first line."""
    row = re.compile(rb"[ \t]+".join([_NUMBER] * min(len(_cells(lines[0])), 1000)), re.IGNORECASE)
    texts = enumerate(line.partition(b"#")[0].strip(b" \t") for line in lines)
    return set(islice((number for number, text in texts if text and not row.fullmatch(text)), 1000))


def _is_overwritten(lines: list[bytes], number: int, broken: set[int]) -> bool:
    """Whether a broken line is the last, or a restart that goes back in time was appended to it."""
    following = (other for other in range(number + 1, len(lines)) if _cells(lines[other]))
    preceding = (other for other in range(number - 1, -1, -1) if _cells(lines[other]))
    before, after = next(preceding, None), next(following, None)
    if before is None or before in broken or after in broken or len(broken) >= 1000:
        return False
    if after is None:
        return len(_cells(lines[number])) <= len(_cells(lines[before]))
    return float(_cells(lines[after])[0]) <= float(_cells(lines[before])[0])


def _without_cut_end(body: bytes) -> bytes:
    """A cut number can still be a number: 1.5e-07 becomes 1.5. It is shorter than those above it."""
    if body.endswith(b"\n"):
        return body
    whole, _, last = body.rpartition(b"\n")
    above = [
        cells[-1].lstrip(b"+-").lower()
        for line in whole[-2000:].split(b"\n")[-10:]
        if (cells := _cells(line))
    ]
    ending = b"".join(_cells(last)[-1:]).lstrip(b"+-").lower()
    needs_exponent = b"e" in ending or (above and b"e" in above[-1])
    if (
        not above
        or len(ending) < min(map(len, above))
        or (needs_exponent and not re.search(rb"e[-+]?\d\d", ending))
    ):
        return whole
    return body


def _spaced(body: bytes) -> bytes:
    """Rows with spaces between cells and points for decimals."""
    if b"," in body or b";" in body or b'"' in body:
        # Points beside commas are left to fail: one of the two would group thousands.
        if b"." not in body and _NOT_COMMA_SEPARATED.match(body[:4096].partition(b"\n")[0]):
            body = body.replace(b",", b".")
        body = body.translate(_SEPARATORS_TO_SPACES)
    return _FORTRAN_EXPONENT.sub(b"e", body) if b"D" in body or b"d" in body else body
