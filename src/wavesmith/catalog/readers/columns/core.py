"""The CoRe database's Rh_l2_m2_r00400.txt, as watpy writes it: u/M, then Re and Im of r h / M, and more.

Its Rpsi4 files hold r psi4 / M. The header gives M in code units.
"""

import re
from dataclasses import replace
from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith.catalog.quantities import as_number
from wavesmith.catalog.readers.columns.pieces import Pieces

_FILE_NAME = re.compile(r"R(?:h|psi4)_l\d+_m-?\d+_r(?:0\d{4}|Inf)\.")
_COLUMNS = re.compile(r"\bu/M:0\W+Re(?:h|Psi4)/M:1\W+Im")
_MASS = re.compile(r"\bM\s*=\s*([-+.\deE]+)")


def wrote(file: str, head: str) -> bool:
    """Either mark will do: files get renamed, and lose their header when they are cut to three columns."""
    return bool(_COLUMNS.search(head) or _FILE_NAME.match(Path(file).name))


def read_as(plain: Pieces, head: str) -> Pieces:
    """`plain` holds the files as their names alone would have them read."""
    stated = _MASS.search(head)
    mass = as_number(stated[1]) if stated else None
    metadata = {"adm_mass": mass} if mass and 1e-30 < mass < 1e30 else {}
    source = replace(plain, times_radius=True, units="M", retarded=True, metadata=metadata)
    if plain.quantity == "strain":
        return source
    if not metadata or not _COLUMNS.search(head):
        raise InputError(
            f"{plain.pieces[0].file}: is named like CoRe's psi4, but lacks the header that gives its mass "
            "and scale. Restore the header, or read the Rh files."
        )
    remark = "The columns were read as r psi4 / M, as their header says, and multiplied by M squared."
    return replace(source, factor=metadata["adm_mass"] ** 2, remarks=(remark,))
