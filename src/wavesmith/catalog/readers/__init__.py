"""One module for each format. Each has `find(path)`, which returns a `Source` or None.

`pieces` reads every table of columns. `plain_columns` finds those that hold one mode a file, and hands MAYA's
and CoRe's, which are named like them, to `maya` and `core`.
"""

from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith.catalog.readers import lvcnr, mayawaves, sxs
from wavesmith.catalog.readers.columns import bam, einstein_toolkit, grchombo, nrpy, plain_columns
from wavesmith.catalog.readers.folders import entries
from wavesmith.catalog.readers.source import Source

_READERS = (sxs, einstein_toolkit, grchombo, lvcnr, bam, plain_columns, nrpy, mayawaves)


def find_source(path: Path) -> Source:
    try:
        exists = path.exists()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if not exists:
        raise InputError(f"{path}: no such file or folder. Check the path.")
    for reader in _READERS:
        if source := reader.find(path):
            return source
    formats = "; ".join(reader.FORMAT for reader in _READERS)
    raise InputError(f"{path}: holds no waveform that wavesmith reads. It looks for: {formats}.")


def self_describing_runs(folder: Path) -> list[Path]:
    """The SXS and LVCNR runs in a folder. An SXS run's own resolutions are one run."""
    if not folder.is_dir() or sxs.find(folder):
        return []
    return [entry for entry in entries(folder) if sxs.is_simulation(entry) or lvcnr.files_in(entry)]
