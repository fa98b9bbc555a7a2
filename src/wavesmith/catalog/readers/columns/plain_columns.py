"""One mode a file, in columns of t, Re and Im. The file's name says what it holds.

`rhOverM` and `rMpsi4` are in units of M; any other name is in code units. Values are times r already,
unless the name gives a radius and does not start with r. MAYA and CoRe use such names for other scales.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.text_files import TABLE_SUFFIX, read_text
from wavesmith.catalog.readers.columns import core, maya
from wavesmith.catalog.readers.columns.pieces import SAVE_AS, Piece, Pieces
from wavesmith.catalog.readers.folders import files_under
from wavesmith.catalog.readers.found_run import FoundRun
from wavesmith.catalog.readers.series import is_radiative
from wavesmith.waveform.modes import Mode, Quantity

FORMAT = (
    "columns of t, Re and Im, one mode a file (rMpsi4_l2_m2.dat, rhOverM_l2_m2.dat, psi4_l2_m2.txt), "
    "also MAYA's Strain_l2_m2_r75.txt and CoRe's Rh_l2_m2_r00400.txt"
)

_FILE_NAME = re.compile(
    r"(?:.*[-_.])??(?P<times_r>r_?)?(?:(?P<psi4>(?P<times_m>m_?)?psi_?4)|(?:h|hlm|strain)(?P<over_m>_?over_?m)?)"
    r"(?:[-_.].*?)??[-_.]?(?:l_?(?P<l>\d+)[-_.]?m_?(?P<m>-?\d+)|(?<!\d)(?P<bare_l>\d)_?(?P<bare_m>-?\d))"
    rf"(?:_r(?P<radius>\d{{1,9}}(?:\.\d+)?|inf))?{TABLE_SUFFIX}",
    re.IGNORECASE,
)
_OTHER_COLUMNS = re.compile(
    r"\b(amp|amplitude|abs|h_?plus|h_?cross|hx|hp|im(ag\w*)?\W+re(al)?)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class _Table:
    file: str
    named: re.Match[str]
    head: str  # the first lines

    @property
    def mode(self) -> Mode:
        return int(self.named["l"] or self.named["bare_l"]), int(self.named["m"] or self.named["bare_m"])

    @property
    def quantity(self) -> Quantity:
        return "psi4" if self.named["psi4"] else "strain"

    @cached_property
    def writer(self) -> str:
        if core.wrote(self.file, self.head):
            return "CoRe"
        return "MAYA" if self.quantity == "strain" and maya.wrote(self.file, self.head) else "plain"

    @property
    def kind(self) -> tuple[str, bool, bool, bool]:
        """Who wrote it, and whether its name has M, r and a radius."""
        has_mass = bool(self.named["times_m"] or self.named["over_m"])
        return self.writer, has_mass, bool(self.named["times_r"]), bool(self.named["radius"])


def find(path: Path) -> FoundRun | None:
    tables = [
        _Table(file, named, read_text(file, 1024, head_only=True))
        for file, named in files_under(path, _FILE_NAME)
    ]
    tables = [table for table in tables if is_radiative(table.mode, table.file)]
    if not tables:
        return None
    # Strain beside psi4 was integrated from it, with choices that the files do not record. But CoRe's
    # database is one of strain.
    preferred = "strain" if all(table.writer == "CoRe" for table in tables) else "psi4"
    tables = [table for table in tables if table.quantity == preferred] or tables
    if len({table.kind for table in tables}) > 1:
        raise InputError(f"{path}: its files differ in units, or only some name a radius. Keep one kind.")
    first = tables[0]
    writer, in_units_of_m, times_radius, _ = first.kind
    pieces = tuple(map(_piece, tables))
    by_name = Pieces(path, pieces, times_radius, first.quantity, "M" if in_units_of_m else "code")
    if writer != "plain":
        return (core.read_as(by_name, first.head) if writer == "CoRe" else maya.read_as(by_name)).found()
    if in_units_of_m and not times_radius:
        raise InputError(f"{first.file}: is scaled by M but not by r. {SAVE_AS}")
    return maya.unless_cut(by_name)


def _piece(table: _Table) -> Piece:
    radius = float(table.named["radius"]) if table.named["radius"] else None
    if table.writer != "MAYA" and (word := _OTHER_COLUMNS.search(table.head)):
        raise InputError(f"{table.file}: its header speaks of {word[0]}. {SAVE_AS}")
    # MAYA's and CoRe's further columns follow from Re and Im. Of four of MAYA's, any may be the one missing.
    return Piece(table.file, table.mode, radius, widths={"plain": (3,), "MAYA": (3, 5)}.get(table.writer, ()))
