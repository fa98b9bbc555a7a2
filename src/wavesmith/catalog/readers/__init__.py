"""One module for each format. Each has `find(path)`, which returns a `Source` or None."""

from pathlib import Path

from wavesmith.catalog.readers import einstein_toolkit, sxs_legacy
from wavesmith.catalog.readers.source import Source
from wavesmith.errors import InputError

_READERS = (sxs_legacy, einstein_toolkit)


def find_source(path: Path) -> Source:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    for reader in _READERS:
        if source := reader.find(path):
            return source
    formats = "; ".join(reader.FORMAT for reader in _READERS)
    raise InputError(f"{path}: holds no waveform that wavesmith reads. It looks for: {formats}.")
