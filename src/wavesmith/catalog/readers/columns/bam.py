"""BAM's Rpsi4mode22_r12.l0: r psi4 in code units. `r12` is an index, and `l0` the level of the grid."""

import re
from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.text_files import COMPRESSED_SUFFIX, read_text
from wavesmith.catalog.quantities import as_number
from wavesmith.catalog.readers.columns.pieces import Piece, Pieces
from wavesmith.catalog.readers.folders import files_under
from wavesmith.catalog.readers.found_run import FoundRun

FORMAT = "BAM (Rpsi4mode22_r1.l0)"

# (2,-2) is 2m2.
_FILE_NAME = re.compile(
    r"(?i)Rpsi4mode(?P<l>[2-9]|1\d)(?P<m>[m-]?(?:0|[1-9]\d?))_r(?P<index>\d{1,9})(?:\.l(?P<level>\d{1,9}))?"
    rf"(?:\.(?:asc|dat|txt))?{COMPRESSED_SUFFIX}"
)
_RADIUS = re.compile(r"\br\s*=\s*([^\s\"]+)")


def find(path: Path) -> FoundRun | None:
    files = files_under(path, _FILE_NAME)
    radii: dict[int, float] = {}  # by index, since a restart's files have no header
    finest: dict[int, int] = {}  # every level that holds a sphere writes its modes
    for file, named in files:
        index = int(named["index"])
        finest[index] = max(finest.get(index, 0), int(named["level"] or 0))
        if index not in radii and (stated := _RADIUS.search(read_text(file, 200, head_only=True))):
            radii[index] = as_number(stated[1]) or 0.0
    pieces = []
    for file, named in files:
        index, mode = int(named["index"]), (int(named["l"]), int(named["m"].lower().replace("m", "-")))
        if not 0 < radii.get(index, 0.0) < 1e9:
            raise InputError(
                f"{file}: does not state its radius, and r{index} is only an index. Put a line such as "
                '" Rpsi4: r = 800.0 " at its top.'
            )
        if int(named["level"] or 0) == finest[index]:
            pieces.append(Piece(file, mode, radii[index], widths=(3,)))
    return Pieces(path, pieces, times_radius=True).found()
