"""What a model file holds, and writing it. docs/model-file.md describes the format.

The attribute `layout` is JSON, in which each part has a kind and fields, and each array names its dataset.
Only `KINDS` ties those to the source, so a class can be renamed freely, and opening a file runs no code from
it. A stored name never changes: to rename an attribute, write its field as `stored=attribute`.
"""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wavesmith import __version__
from wavesmith._util.storage import MODEL_SIGNATURE, atomic_write, check_replaceable
from wavesmith.surrogate.domain import Hull, ParameterSpace, Vicinity
from wavesmith.surrogate.expansions import ExpandedMode, ExpandedModes, Expansion
from wavesmith.surrogate.held_out import HeldOut
from wavesmith.surrogate.interpolants import KernelSum, PiecewiseCubic, RadialKernel
from wavesmith.surrogate.published import ENCODERS
from wavesmith.surrogate.published.decoding import DecodedMode, DecodedModes, ScaledParameters
from wavesmith.surrogate.uncertainty import GaussianProcess, Uncertainty
from wavesmith.waveform.fourier import Transform

FORMAT, FORMAT_VERSION = "wavesmith model", 2

MODEL_FIELDS = (
    "method synthetic space transform dominant_mode fitted_modes waveforms lowest_trusted_mf derived_names "
    "derived_values held_out uncertainty remarks provenance"
)
KINDS: tuple[tuple[str, type, str], ...] = (
    ("parameter-space", ParameterSpace, "names lower upper periodic domain"),
    ("hull", Hull, "facets box_share"),
    ("neighbourhood", Vicinity, "centres metric radius"),
    ("transform", Transform, "times quantity start_taper_m stepped"),
    ("cubic-spline", PiecewiseCubic, "breaks powers period"),
    ("kernel", RadialKernel, "shape coordinates periods metric"),
    ("kernel-sum", KernelSum, "kernels nodes weights offset slope"),
    ("expanded-modes", ExpandedModes, "dominant modes"),
    ("expanded-mode", ExpandedMode, "parts co_orbital"),
    ("expansion", Expansion, "mean basis coefficients"),
    ("decoded-modes", DecodedModes, "times modes"),
    ("decoded-mode", DecodedMode, "translator decoder centre_and_height"),
    ("scaled-parameters", ScaledParameters, "space"),
    *(encoder.stored for encoder in ENCODERS.values()),
    ("held-out", HeldOut, "names points extrapolated mismatches amplitude_errors residual_points residuals"),
    ("uncertainty", Uncertainty, "space nodes processes follows_processes calibration_points log_ratios"),
    ("gaussian-process", GaussianProcess, "kernel noise_ratio variance"),
)
_BY_KIND = {kind: (part, fields) for kind, part, fields in KINDS}
_BY_CLASS = {part: (kind, fields) for kind, part, fields in KINDS}


def write_model(model: Any, path: Path) -> None:
    check_replaceable(path, MODEL_SIGNATURE)
    layout, arrays = flattened(model)
    # Built in memory: HDF5 does not survive a full disk gracefully, while a plain write just fails.
    image = io.BytesIO()
    with h5py.File(image, "w", userblock_size=512) as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, wavesmith_version=__version__)
        file.attrs.update(synthetic=model.synthetic, layout=layout, sha256=checksum(layout, arrays))
        file.update(arrays)
    image.seek(0)
    image.write(MODEL_SIGNATURE)
    with atomic_write(path) as scratch:
        scratch.write_bytes(image.getbuffer())


def checksum(layout: str, arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256(layout.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def flattened(model: Any) -> tuple[str, dict[str, Any]]:
    """A model's layout, and its arrays by the names of their datasets."""
    arrays: dict[int, tuple[str, Any]] = {}  # an array that several parts share is stored once

    def node(value: Any, name: str) -> Any:
        if value is None or isinstance(value, str | int | float | np.generic):
            return value
        if isinstance(value, np.ndarray):
            return {"kind": "array", "dataset": arrays.setdefault(id(value), (name, value))[0]}
        if isinstance(value, tuple):
            return [node(item, f"{name}.{index}") for index, item in enumerate(value)]
        if isinstance(value, dict) and all(isinstance(key, tuple) for key in value):
            items = [[ell, m, node(item, f"{name}.l{ell}m{m}")] for (ell, m), item in value.items()]
            return {"kind": "by-mode", "items": items}
        if isinstance(value, dict):
            return {"kind": "json", "value": value}
        kind, fields = ("model", MODEL_FIELDS) if value is model else _BY_CLASS[type(value)]
        return {"kind": kind} | {
            key: node(getattr(value, own), f"{name}.{key}") for key, own in _pairs(fields)
        }

    return json.dumps(node(model, "model"), default=np.generic.item), dict(arrays.values())


def restored(node: Any, arrays: dict[str, Any], fields: str = MODEL_FIELDS) -> dict[str, Any]:
    """The keywords that make the part `node`. A field that only a later release knows is passed over."""
    return {own: _value(node[key], arrays) for key, own in _pairs(fields) if key in node}


def _value(node: Any, arrays: dict[str, Any]) -> Any:
    match node:
        case list():
            return tuple(_value(item, arrays) for item in node)
        case {"kind": "array"}:
            return arrays[node["dataset"]]
        case {"kind": "by-mode"}:
            return {(ell, m): _value(item, arrays) for ell, m, item in node["items"]}
        case {"kind": "json"}:
            return node["value"]
        case {"kind": kind} if kind in _BY_KIND:
            return _BY_KIND[kind][0](**restored(node, arrays, _BY_KIND[kind][1]))
        case {"kind": kind}:
            raise NotImplementedError(f"a part of the kind {kind!r}")
    return node


def _pairs(fields: str) -> list[tuple[str, str]]:
    """Each field's name in the file, and in the source."""
    return [(field.partition("=")[0], field.rpartition("=")[2]) for field in fields.split()]
