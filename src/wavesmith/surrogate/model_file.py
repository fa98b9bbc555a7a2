"""The model file: one HDF5 file of arrays and attributes, with no pickle.

The attribute `layout` is JSON that describes the model's parts, and names the dataset of each array. Only
the classes in `_PARTS` can be named in it, so opening a file runs no code from it. Their names and fields
are therefore part of the format: changing one needs a new `FORMAT_VERSION` and a migration. A field
that a reader can do without is listed in `_OPTIONAL`, and stored under a key that older readers pass over.
"""

import hashlib
import io
import json
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wavesmith import __version__
from wavesmith._util.errors import InputError
from wavesmith._util.hdf5 import open_hdf5
from wavesmith._util.storage import MODEL_SIGNATURE, atomic_write, check_replaceable
from wavesmith.surrogate import expansions, translators
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.held_out import HeldOut, amplitude_error
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.published import decoders
from wavesmith.surrogate.uncertainty import Process, Uncertainty
from wavesmith.waveform.fourier import Transform

FORMAT = "wavesmith model"
FORMAT_VERSION = 1
_MOST_BYTES = 4 * 2**30

_PARTS: dict[str, type] = {
    part.__name__: part
    for part in (
        *(Model, HeldOut, ParameterSpace, Transform, Uncertainty, Process),
        *(translators.CubicPieces, translators.Kernel, translators.KernelSum),
        *(expansions.Expansion, expansions.ExpandedMode, expansions.ExpandedModes),
        *(decoders.BasisDecoder, decoders.ConvolutionDecoder, decoders.DenseDecoder),
        *(decoders.ScaledParameters, decoders.DecodedMode, decoders.DecodedModes),
    )
}
_OPTIONAL = ((HeldOut, "amplitude_errors"), (Transform, "stepped"))
# When, where and by which release it was built is no part of what a model is.
_CIRCUMSTANCES = ("built_utc", "catalog", "wavesmith_version")


def save_model(model: Model, path: Path) -> None:
    check_replaceable(path, MODEL_SIGNATURE)
    layout, arrays = _flattened(model)
    # Built in memory: HDF5 does not survive a full disk gracefully, while a plain write just fails.
    image = io.BytesIO()
    with h5py.File(image, "w", userblock_size=512) as file:
        file.attrs.update(
            format=FORMAT,
            format_version=FORMAT_VERSION,
            wavesmith_version=__version__,
            synthetic=model.synthetic,
            layout=layout,
            sha256=_digest(layout, arrays),
        )
        for name, array in arrays.items():
            file[name] = array
    image.seek(0)
    image.write(MODEL_SIGNATURE)
    with atomic_write(path) as scratch:
        scratch.write_bytes(image.getbuffer())


def load_model(path: str | Path) -> Model:
    path = Path(path)
    with open_hdf5(path) as file:
        if not _declares_model(file):
            raise InputError(f"{path}: is not a wavesmith model. Make one with `wavesmith build`.")
        version = file.attrs.get("format_version")
        if not np.array_equal(version, FORMAT_VERSION):
            raise InputError(
                f"{path}: has format version {version}, and this wavesmith reads version {FORMAT_VERSION}. "
                "Upgrade wavesmith to open a newer file."
            )
        try:
            layout, arrays = file.attrs["layout"], _read_arrays(file)
            model = _decoded(json.loads(layout), arrays)
            if _digest(layout, arrays) != file.attrs["sha256"] or not isinstance(model, Model):
                raise ValueError("its checksum differs")
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise InputError(f"{path}: is damaged ({error}). Copy it again, or rebuild it.") from error
    return model if model.held_out.amplitude_errors else _with_amplitude_errors(model)


def _with_amplitude_errors(model: Model) -> Model:
    """For a file without them: from its residuals, with the model at each run in place of that run."""
    held_out, errors = model.held_out, {}
    rows = (held_out.points == held_out.residual_points[:, None]).all(axis=2).argmax(axis=1)
    for mode, fitted in model.waveforms(held_out.residual_points).items():
        residuals, errors[mode] = held_out.residuals[mode], np.full(len(held_out.names), np.nan)
        # A fit that passes through the run stands for it; one that smooths stands for its prediction.
        errors[mode][rows] = np.fmax(
            amplitude_error(fitted - residuals, fitted), amplitude_error(fitted, fitted + residuals)
        )
    return replace(model, held_out=replace(held_out, amplitude_errors=errors))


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
    content = {key: value for key, value in model.provenance.items() if key not in _CIRCUMSTANCES}
    return _digest(*_flattened(replace(model, provenance=content)))


def _declares_model(file: h5py.File) -> bool:
    return np.array_equal(file.attrs.get("format"), FORMAT)


def _read_arrays(file: h5py.File) -> dict[str, Any]:
    datasets = {name: file[name] for name in file}
    if sum(dataset.size * dataset.dtype.itemsize for dataset in datasets.values()) > _MOST_BYTES:
        raise ValueError(f"it claims more than {_MOST_BYTES >> 30} GiB")
    return {name: dataset[()] for name, dataset in datasets.items()}


def _digest(layout: str, arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256(layout.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _flattened(model: Model) -> tuple[str, dict[str, Any]]:
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}  # an array that several parts share is stored once

    def encoded(value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[names.setdefault(id(value), name)] = value
            return {"array": names[id(value)]}
        if is_dataclass(value):
            parts = {f.name: encoded(getattr(value, f.name), f"{name}.{f.name}") for f in fields(value)}
            optional = {key: parts.pop(key) for kind, key in _OPTIONAL if isinstance(value, kind)}
            return {"part": type(value).__name__, "fields": parts} | (
                {"optional": optional} if optional else {}
            )
        if isinstance(value, tuple):
            return {"tuple": [encoded(item, f"{name}.{index}") for index, item in enumerate(value)]}
        if isinstance(value, dict) and all(isinstance(key, tuple) for key in value):
            return {
                "modes": [
                    [*mode, encoded(item, f"{name}.l{mode[0]}m{mode[1]}")] for mode, item in value.items()
                ]
            }
        return {"value": value}

    return json.dumps(encoded(model, "model"), default=np.generic.item), arrays


def _decoded(node: dict[str, Any], arrays: dict[str, Any]) -> Any:
    match node:
        case {"array": name}:
            return arrays[name]
        case {"part": name, "fields": parts}:
            parts = parts | node.get("optional", {})
            return _PARTS[name](**{key: _decoded(part, arrays) for key, part in parts.items()})
        case {"tuple": items}:
            return tuple(_decoded(item, arrays) for item in items)
        case {"modes": items}:
            return {(ell, m): _decoded(item, arrays) for ell, m, item in items}
    return node["value"]
