"""Opening a model file of any format, with its guards; and the fingerprint by which results name a model."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.hdf5 import native, open_hdf5
from wavesmith._util.storage import MODEL_SIGNATURE
from wavesmith.surrogate.format_1 import CIRCUMSTANCES, FINGERPRINT, migrated, with_amplitude_errors
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.schema import FORMAT, FORMAT_VERSION, checksum, flattened, restored

_MOST_BYTES = 4 * 2**30


def load_model(path: str | Path) -> Model:
    path = Path(path)
    with open_hdf5(path) as file:
        if not _declares_model(file):
            raise InputError(f"{path}: is not a wavesmith model. Make one with `wavesmith build`.")
        version = native(file.attrs.get("format_version"))
        try:
            if version not in (1, FORMAT_VERSION):
                raise NotImplementedError(f"format version {version}")
            layout, arrays = file.attrs["layout"], _read_arrays(file)
            if checksum(layout, arrays) != file.attrs["sha256"]:
                raise ValueError("its checksum differs")
            root = migrated(layout, arrays) if version == 1 else json.loads(layout)
            model = Model(**restored(root, arrays))
        except NotImplementedError as error:
            raise InputError(
                f"{path}: has {error}, which this wavesmith does not know. Upgrade it to open a newer file."
            ) from error
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise InputError(f"{path}: is damaged ({error}). Copy it again, or rebuild it.") from error
    return model if model.held_out.amplitude_errors else with_amplitude_errors(model)


def is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(len(MODEL_SIGNATURE)) == MODEL_SIGNATURE:
            return True
    if not h5py.is_hdf5(path):
        return False
    with open_hdf5(path) as opened:
        return _declares_model(opened)


def fingerprint(model: Model) -> str:
    """Names a model's content, whichever file it came from and whenever it was built."""
    content = {key: value for key, value in model.provenance.items() if key not in CIRCUMSTANCES}
    return content.get(FINGERPRINT) or checksum(*flattened(replace(model, provenance=content)))


def _declares_model(file: h5py.File) -> bool:
    return np.array_equal(file.attrs.get("format"), FORMAT)


def _read_arrays(file: h5py.File) -> dict[str, Any]:
    datasets = {name: file[name] for name in file}
    if sum(dataset.size * dataset.dtype.itemsize for dataset in datasets.values()) > _MOST_BYTES:
        raise ValueError(f"it claims more than {_MOST_BYTES >> 30} GiB")
    return {name: dataset[()] for name, dataset in datasets.items()}
