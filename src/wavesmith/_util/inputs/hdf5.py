"""Opening HDF5 files that others made: with clear errors, and without reaching into other files."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError

# A file may unpack to this many bytes, or to this many times its size, whichever is more.
_ALWAYS_ALLOWED_BYTES = 2**30
_MOST_COMPRESSION = 20


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """The file, once it is known to hold all of its own data and no more than it plausibly can."""
    with _unchecked(path) as file:
        _check_self_contained(path, file)
        yield file


def names_in(path: Path) -> list[str]:
    """The names at the file's top level. Listing them follows no link, and so needs no check."""
    with _unchecked(path) as file:
        return [str(name) for name in file]


@contextmanager
def _unchecked(path: Path) -> Iterator[h5py.File]:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    try:
        with h5py.File(path, "r") as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:  # h5py raises all of these
        raise InputError(f"{path}: not a whole HDF5 file of this kind ({error}). Copy it again.") from error


def read_real(group: h5py.Group, name: str, most_rows: int, columns: int | None = None) -> RealArray:
    """A dataset in double precision: one-dimensional, or else with `columns` columns."""
    # The low-level calls take a third of the time, which counts in a catalog of 10,000 datasets.
    dataset = h5py.h5o.open(group.id, name.encode())
    shape = dataset.shape if isinstance(dataset, h5py.h5d.DatasetID) else None
    numeric = shape and dataset.get_type().get_class() in (h5py.h5t.FLOAT, h5py.h5t.INTEGER)
    if not shape or not numeric or shape[1:] != (() if columns is None else (columns,)):
        wanted = "one column" if columns is None else f"{columns} columns"
        raise InputError(f"{group.file.filename}: {name} must be {wanted} of real numbers. Write it again.")
    if shape[0] > most_rows:
        raise InputError(
            f"{group.file.filename}: {name} has {shape[0]:,} samples, and the limit is {most_rows:,}. "
            "Thin it or cut it."
        )
    values = np.empty(shape)
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values, h5py.h5t.NATIVE_DOUBLE)
    return values


def native(value: Any) -> Any:
    """An attribute's value as Python's own text, number or list."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.item() if value.size == 1 else value.tolist()
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _check_self_contained(path: Path, file: h5py.File) -> None:
    links: list[tuple[bytes, int]] = []
    file.id.links.visit(lambda name, info: links.append((name, info.type)), info=True)
    claimed_bytes = 0
    for name, kind in links:
        if kind == h5py.h5l.TYPE_SOFT:
            continue
        if kind != h5py.h5l.TYPE_HARD:
            raise _reaches_outside(path, name)
        dataset = h5py.h5o.open(file.id, name)
        if isinstance(dataset, h5py.h5d.DatasetID):
            storage = dataset.get_create_plist()
            layout = storage.get_layout()
            if layout == h5py.h5d.VIRTUAL or storage.get_external_count():
                raise _reaches_outside(path, name)
            if layout == h5py.h5d.CONTIGUOUS and (stored_bytes := dataset.get_storage_size()):
                claimed_bytes += stored_bytes  # it is not packed, and its shape and type are slow to ask for
                continue
            chunk = math.prod(storage.get_chunk()) if layout == h5py.h5d.CHUNKED else 0
            claimed_bytes += max(math.prod(dataset.shape or ()), chunk) * dataset.get_type().get_size()
    if claimed_bytes > max(_ALWAYS_ALLOWED_BYTES, _MOST_COMPRESSION * path.stat().st_size):
        raise InputError(
            f"{path}: claims to unpack to {claimed_bytes / 1e9:,.1f} GB, far more than a file of its size "
            "can hold. Copy it again, or keep only the data that you need."
        )


def _reaches_outside(path: Path, name: bytes) -> InputError:
    return InputError(
        f"{path}: {name.decode(errors='replace')} takes its data from another file, which wavesmith does "
        "not follow. Save the data itself in this file."
    )
