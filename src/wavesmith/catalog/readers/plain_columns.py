"""One mode a file, in columns of t, Re and Im. The file's name says what it holds.

`rhOverM` and `rMpsi4` are in units of M; any other name is in code units. Values are times r already,
unless the name gives a radius and does not start with r.
"""

import re
from pathlib import Path

from wavesmith.catalog.readers.folders import files_under
from wavesmith.catalog.readers.pieces import Piece, Pieces
from wavesmith.catalog.readers.series import is_radiative
from wavesmith.catalog.text_files import COMPRESSED_SUFFIX, read_bytes
from wavesmith.errors import InputError
from wavesmith.waveform.modes import Quantity

FORMAT = "columns of t, Re and Im, one mode a file (rMpsi4_l2_m2.dat, rhOverM_l2_m2.dat, psi4_l2_m2.txt)"

_FILE_NAME = re.compile(
    r"(?:.*[-_.])??(?P<times_r>r_?)?(?:(?P<psi4>(?P<times_m>m_?)?psi_?4)|(?:h|hlm|strain)(?P<over_m>_?over_?m)?)"
    r"(?:[-_.].*?)??[-_.]?(?:l_?(?P<l>\d+)[-_.]?m_?(?P<m>-?\d+)|(?<!\d)(?P<bare_l>\d)_?(?P<bare_m>-?\d))"
    rf"(?:_r(?P<radius>\d{{1,9}}(?:\.\d+)?))?\.(?:dat|txt|asc|csv|tsv){COMPRESSED_SUFFIX}",
    re.IGNORECASE,
)
_OTHER_COLUMNS = re.compile(
    rb"\b(amp|amplitude|abs|h_?plus|h_?cross|hx|hp|im(ag\w*)?\W+re(al)?)\b", re.IGNORECASE
)


def names_a_mode(file: Path) -> bool:
    return _FILE_NAME.fullmatch(file.name) is not None


def find(path: Path) -> Pieces | None:
    files = [(file, named) for file, named in files_under(path, _FILE_NAME) if is_radiative(_mode(named))]
    # Strain beside psi4 was integrated from it, with choices that the files do not record.
    files = [entry for entry in files if entry[1]["psi4"]] or files
    if not files:
        return None
    kinds = {
        (bool(named["times_m"] or named["over_m"]), bool(named["times_r"]), bool(named["radius"]))
        for _, named in files
    }
    if len(kinds) > 1:
        raise InputError(f"{path}: its files differ in units, or only some name a radius. Keep one kind.")
    in_units_of_m, times_radius, _ = kinds.pop()
    if in_units_of_m and not times_radius:
        raise InputError(f"{files[0][0]}: is scaled by M but not by r. Save it as rMpsi4 or rhOverM.")
    pieces = tuple(_piece(file, named) for file, named in files)
    quantity: Quantity = "psi4" if files[0][1]["psi4"] else "strain"
    return Pieces(path, pieces, times_radius, quantity, "M" if in_units_of_m else "code")


def _mode(named: re.Match[str]) -> tuple[int, int]:
    return int(named["l"] or named["bare_l"]), int(named["m"] or named["bare_m"])


def _piece(file: str, named: re.Match[str]) -> Piece:
    if word := _OTHER_COLUMNS.search(read_bytes(file, 1024, head_only=True)):
        raise InputError(f"{file}: its header speaks of {word[0].decode()}. Save columns of t, Re and Im.")
    return Piece(file, _mode(named), float(named["radius"]) if named["radius"] else None, width=3)
