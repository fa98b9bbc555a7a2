"""Text files of numbers, plain or compressed, as programs and spreadsheets write them."""

import bz2
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith.arrays import RealArray
from wavesmith.catalog.limits import MOST_TEXT_BYTES
from wavesmith.errors import InputError

_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
COMPRESSED_SUFFIX = r"(?:\.gz|\.bz2)?"

# A compressed file may unpack to this many bytes, or to this many times its size, whichever is more.
_ALWAYS_ALLOWED_BYTES = 2**27
_MOST_COMPRESSION = 20

_NUMBER = rb"[-+]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:[ed][-+]?\d+)?|nan|inf(?:inity)?)"
_FIRST_ROW = re.compile(rb'^[ \t"]*' + _NUMBER + rb'(?=[\s,;"]|\Z).*', re.IGNORECASE | re.MULTILINE)
_DECIMAL_COMMA = re.compile(rb"^(?!.*\.)(?=.*\d,\d)(?:.*;|\s*[^\s,]+(?:,\d\S*)?[ \t]+[-+\d])")
_FORTRAN_EXPONENT = re.compile(rb"(?<=[\d.])[dD](?=[-+]?\d)")
_SEPARATORS_TO_SPACES = bytes.maketrans(b',;"', b"   ")


@dataclass(frozen=True)
class Columns:
    header: str  # all that stands above the first row of numbers
    rows: RealArray  # of shape (0, 0) where there are none


def read_bytes(path: Path, most_bytes: int = MOST_TEXT_BYTES) -> bytes:
    """The file's content, unpacked where its name ends in .gz or .bz2."""
    try:
        size = path.stat().st_size
        if unpack := _UNPACKERS.get(path.suffix.lower()):
            most_bytes = min(most_bytes, max(_ALWAYS_ALLOWED_BYTES, _MOST_COMPRESSION * size))
            with unpack(path) as file:
                content = file.read(most_bytes + 1)
            size = len(content)
        elif size <= most_bytes:
            content = path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file. Check the path.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read ({error}). Check the path, or copy it again.") from error
    if size > most_bytes:
        raise InputError(f"{path}: holds more than the limit of {most_bytes / 2**20:,.0f} MiB. Cut it down.")
    return content


def read_columns(path: Path, most_rows: int, mend: Callable[[bytes], bytes] | None = None) -> Columns:
    """The numbers in a file. `mend` may repair the rows, already separated by spaces, before parsing."""
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in content[:512]:
        raise InputError(f"{path}: is not plain text. Save it as columns of numbers, in UTF-8.")
    first = _FIRST_ROW.search(content)
    start = first.start() if first else len(content)
    header, body = content[:start].decode(errors="replace"), content[start:]
    del content
    if first is None:
        return Columns(header, np.empty((0, 0)))
    if body.count(b"\n") > most_rows:
        raise InputError(f"{path}: has more than the limit of {most_rows:,} rows. Thin it or cut it.")
    body = _spaced(body)
    body = mend(body) if mend else body
    try:
        return Columns(header, np.loadtxt(io.BytesIO(body), ndmin=2, encoding="latin-1"))
    except ValueError as error:
        number, line = next(broken_lines(body), (0, b""))
        shown = line.decode(errors="replace").strip()[:80]
        raise InputError(
            f"{path}: line {header.count(chr(10)) + number + 1} ({shown!r}) is not a row of numbers as wide "
            "as the first. Mend or remove that line."
        ) from error


def broken_lines(body: bytes) -> Iterator[tuple[int, bytes]]:
    """The position and content of each line that is not as many numbers as the first."""
    width = None
    for number, line in enumerate(io.BytesIO(body)):
        if cells := line.partition(b"#")[0].split():
            width = width or len(cells)
            if len(cells) != width or not all(re.fullmatch(_NUMBER, cell, re.IGNORECASE) for cell in cells):
                yield number, line


def _spaced(body: bytes) -> bytes:
    """Rows with spaces between cells and points for decimals."""
    if b"," in body or b";" in body or b'"' in body:
        sample = body[:4096].split(b"\n")[:20]
        if any(_DECIMAL_COMMA.match(line.partition(b"#")[0]) for line in sample):
            body = body.replace(b",", b".")
        body = body.translate(_SEPARATORS_TO_SPACES)
    return _FORTRAN_EXPONENT.sub(b"e", body) if b"D" in body or b"d" in body else body
