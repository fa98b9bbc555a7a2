"""Opening HDF5 files that others made, with clear errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from wavesmith.errors import InputError


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError) as error:
        raise InputError(f"{path}: not a whole HDF5 file of this kind ({error}). Copy it again.") from error
