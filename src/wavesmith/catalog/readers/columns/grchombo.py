"""Mode integrals of GRChombo and GRTeclyn: r psi4 in code units, with every radius in one file."""

import re
from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.text_files import COMPRESSED_SUFFIX, read_text
from wavesmith.catalog.quantities import as_number
from wavesmith.catalog.readers.columns.pieces import Piece, Pieces
from wavesmith.catalog.readers.folders import files_under
from wavesmith.catalog.readers.found_run import FoundRun
from wavesmith.waveform.modes import Mode

FORMAT = "GRChombo or GRTeclyn mode integrals (Weyl4_mode_22.dat)"

# l and m stand side by side, so 102 is (10,2). Weyl4_extraction_000022.dat is a surface at one step.
_MODE = r"(?<!\d)(?P<l>1\d|[2-9])(?P<m>0|-?[1-9]\d?)"
_FILE_NAME = re.compile(rf"(?P<prefix>.*?){_MODE}\.(?i:dat){COMPRESSED_SUFFIX}")
_RADII_LINE = re.compile(r"^#\s*r\s*=(.*)$", re.MULTILINE)
_HEADER_BYTES = 16_384


def find(path: Path) -> FoundRun | None:
    files = files_under(path, _FILE_NAME)
    # The same code writes the modes of other fields, such as a scalar's, in the same layout.
    files = [entry for entry in files if re.search("weyl|psi4", entry[1]["prefix"], re.IGNORECASE)] or files
    pieces = [piece for file, named in files for piece in _pieces(file, (int(named["l"]), int(named["m"])))]
    for file in sorted({file for file, _ in files} - {piece.file for piece in pieces}) if pieces else ():
        if read_text(file, 1, head_only=True):
            raise InputError(f"{file}: has no `# r = ...` line. Copy the header from the run's first file.")
    return Pieces(path, pieces, times_radius=True).found()


def _pieces(file: str, mode: Mode) -> list[Piece]:
    line = _RADII_LINE.search(read_text(file, _HEADER_BYTES, head_only=True))
    if line is None:
        return []
    radii = [as_number(word) or 0.0 for word in line[1].split()]
    if not radii or radii[::2] != radii[1::2] or not 0 < min(radii) <= max(radii) < 1e9:
        raise InputError(f"{file}: its `# r =` line must give each radius twice, for Re and Im. Mend it.")
    return [
        Piece(file, mode, radius, real_column=1 + 2 * index, widths=(1 + len(radii),))
        for index, radius in enumerate(radii[::2])
    ]
