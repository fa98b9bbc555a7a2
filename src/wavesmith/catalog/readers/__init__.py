"""One module for each format. Each has `FORMAT`, and `find(path)`, which returns a `FoundRun` or None.

`columns.pieces` reads every table of columns. `columns.plain_columns` finds those that hold one mode a file,
and hands MAYA's and CoRe's, which are named like them, to `maya` and `core`.
"""

from importlib import import_module
from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith.catalog.readers import lvcnr, sxs
from wavesmith.catalog.readers.folders import entries
from wavesmith.catalog.readers.found_run import FoundRun

# The first to find a run reads it.
_MODULES = ["sxs", "columns.einstein_toolkit", "columns.grchombo", "lvcnr", "columns.bam"]
_MODULES += ["columns.plain_columns", "columns.nrpy", "mayawaves"]
_READERS = [import_module(f".{name}", __name__) for name in _MODULES]


def find_run(path: Path) -> FoundRun:
    try:
        exists = path.exists()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if not exists:
        raise InputError(f"{path}: no such file or folder. Check the path.")
    for reader in _READERS:
        if found := reader.find(path):
            return found
    formats = "; ".join(reader.FORMAT for reader in _READERS)
    raise InputError(f"{path}: holds no waveform that wavesmith reads. It looks for: {formats}.")


def is_readable(file: Path) -> bool:
    return any(reader.find(file) for reader in _READERS)


def self_describing_runs(folder: Path) -> list[Path]:
    """The SXS and LVCNR runs in a folder. An SXS run's own resolutions are one run."""
    if not folder.is_dir() or sxs.find(folder):
        return []
    return [entry for entry in entries(folder) if sxs.is_simulation(entry) or lvcnr.files_in(entry)]
