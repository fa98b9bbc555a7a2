"""NRPy's Rpsi4_l2-r0100.0.txt: t - r, then Re and Im of r psi4 for m from -l to l, in code units."""

import re
from pathlib import Path

from wavesmith._util.inputs.text_files import TABLE_SUFFIX
from wavesmith.catalog.readers.columns.pieces import Piece, Pieces
from wavesmith.catalog.readers.folders import files_under
from wavesmith.catalog.readers.found_run import FoundRun
from wavesmith.catalog.readers.series import is_radiative

FORMAT = "NRPy (Rpsi4_l2-r0100.0.txt)"

_FILE_NAME = re.compile(rf"(?i)Rpsi4_l(?P<l>\d{{1,9}})-r(?P<radius>\d{{1,9}}(?:\.\d+)?){TABLE_SUFFIX}")


def find(path: Path) -> FoundRun | None:
    pieces = tuple(
        Piece(file, (ell, m), float(named["radius"]), real_column=1 + 2 * (ell + m), widths=(4 * ell + 3,))
        for file, named in files_under(path, _FILE_NAME)
        if is_radiative((ell := int(named["l"]), 0), file)
        for m in range(-ell, ell + 1)
    )
    return Pieces(path, pieces, times_radius=True, retarded=True).found()
