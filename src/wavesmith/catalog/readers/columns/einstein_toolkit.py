"""Output of the Einstein Toolkit's Multipole thorn, and MAYA's: psi4 = +h'', code units, not times r."""

import re
from pathlib import Path

from wavesmith._util.inputs.hdf5 import open_hdf5
from wavesmith._util.inputs.text_files import COMPRESSED_SUFFIX, read_bytes
from wavesmith.catalog.readers.columns.pieces import Piece, Pieces
from wavesmith.catalog.readers.folders import files_under
from wavesmith.catalog.readers.found_run import FoundRun

FORMAT = "Einstein Toolkit Multipole output (mp_psi4_l2_m2_r100.00.asc or mp_psi4.h5)"

_MODE_AND_RADIUS = r"l(?P<l>\d+)_m(?P<m>-?\d+)_r(?P<radius>\d{1,9}(?:\.\d+)?)"
_FILE_NAME = re.compile(
    rf"(?!r_?m?psi4).*psi4.*_{_MODE_AND_RADIUS}\.asc{COMPRESSED_SUFFIX}|mp_.*psi4.*\.h5", re.IGNORECASE
)


def find(path: Path) -> FoundRun | None:
    pieces = []
    for file, named in files_under(path, _FILE_NAME):
        if named["radius"]:
            pieces.append(_piece(file, None, named))
        elif read_bytes(file, 1, head_only=True):  # a restart may die before it writes anything
            with open_hdf5(Path(file)) as opened:
                matches = [re.fullmatch(_MODE_AND_RADIUS, str(name)) for name in opened]
            pieces += [_piece(file, dataset[0], dataset) for dataset in matches if dataset]
    return Pieces(path, [piece for piece in pieces if piece.radius], times_radius=False).found()


def _piece(file: str, dataset: str | None, named: re.Match[str]) -> Piece:
    return Piece(file, (int(named["l"]), int(named["m"])), float(named["radius"]), dataset)
