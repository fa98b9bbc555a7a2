"""Listing folders in the order in which people number things."""

import os
import re
from functools import lru_cache
from pathlib import Path

from wavesmith._util.errors import InputError

_DEEPEST = 4  # simulation/output-0000/name/data/file


def entries(folder: Path) -> list[Path]:
    """What a folder holds, with 2 before 10. Hidden files, such as macOS's ._ copies, are left out."""
    return [folder / entry.name for entry in _listing(folder)]


def hdf5_files_in(path: Path) -> list[Path]:
    """The HDF5 files that `path` is or directly holds."""
    candidates = entries(path) if path.is_dir() else [path]
    return [file for file in candidates if file.suffix.lower() in (".h5", ".hdf5")]


def files_under(path: Path, name: re.Pattern[str]) -> list[tuple[str, re.Match[str]]]:
    """The files whose whole name matches, in the order of the restarts. `path` may be one of them.

    They are given as text: a run has thousands, of which few are read, and each Path takes time to make.
    """
    if not path.is_dir():
        return [(str(path), named)] if (named := name.fullmatch(path.name)) else []
    found, seen = [], set()

    def visit(folder: str, depth: int) -> None:
        # Restarts are often links to a scratch disk, and output-0001-active links to output-0001.
        status = os.stat(folder)  # noqa: PTH116
        if depth > _DEEPEST or (status.st_dev, status.st_ino) in seen:
            return
        seen.add((status.st_dev, status.st_ino))
        for entry in _listing(folder):
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                visit(entry.path, depth + 1)
            elif named := name.fullmatch(entry.name):
                found.append((entry.path, named))

    visit(str(path), 0)
    return found


def _listing(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            visible = [entry for entry in listing if not entry.name.startswith(".")]
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}). Check its permissions.") from error
    return sorted(visible, key=lambda entry: _in_numerical_order(entry.name))


@lru_cache(maxsize=4096)  # every run of a catalog has files of the same names
def _in_numerical_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
