"""MAYA's Strain_l2_m2_r75.txt: t / M, then h+ and hx times r / M, their amplitude and their phase."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith.catalog.readers.columns.pieces import Pieces
from wavesmith.catalog.readers.found_run import FoundRun
from wavesmith.catalog.run import Run, finite_part

_HEADER = re.compile(r"\bTime\W+Real\W+Imag\W+Amp\W+Phase\b", re.IGNORECASE)
_FIVE_COLUMNS = re.compile(r"^[ \t]*(?:[-+]?\d[-+.\deE]*[ \t,;]+){4}[-+]?\d[-+.\deE]*\s*$", re.MULTILINE)
_LOUDER_THAN_ANY_STRAIN = 2.0  # r h, for a mass of a few code units at most


def wrote(file: str, head: str) -> bool:
    """Its name, with either its header or five columns that no header names otherwise."""
    is_bare = "amp" not in head.lower() and _FIVE_COLUMNS.search(head)
    return _is_named_so(file) and bool(_HEADER.search(head) or is_bare)


def read_as(plain: Pieces) -> Pieces:
    """`plain` holds the files as their names alone would have them read."""
    return replace(plain, times_radius=True, units="M", conjugate=True)


def unless_cut(plain: Pieces) -> FoundRun | None:
    """Three bare columns under MAYA's name may be its strain, cut down, or h that is not yet times r."""
    found = plain.found()
    in_doubt = _is_named_so(plain.pieces[0].file) and not plain.times_radius
    return replace(found, read=partial(_read, plain)) if found and found.radii and in_doubt else found


def _is_named_so(file: str) -> bool:
    return "Strain_" in Path(file).name


def _read(plain: Pieces, radius: float | None) -> Run:
    """MAYA's is r times too loud for plain h, and its phase rises where there is an orbit."""
    run = plain.read(radius)
    is_loud = np.abs(finite_part(run.modes[run.dominant_mode])).max() > _LOUDER_THAN_ANY_STRAIN
    if is_loud == (run.rotation_sense < -0.3):
        raise InputError(
            f"{plain.pieces[0].file}: may hold MAYA's r h / M, or h that is not yet times r. For "
            "MAYA's, put the line `# Time Real Imag Amp Phase` back on top. Otherwise put `h_` in "
            "place of `Strain_` in the name."
        )
    if not is_loud:
        return run
    remark = "The files were read as MAYA's h+ and hx times r / M, by their names and their size."
    return replace(read_as(plain), remarks=(remark,)).read(radius)
