"""From a layout of format 1, which named the classes and attributes of its day, to one of format 2."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from wavesmith.surrogate.held_out import amplitude_error
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.schema import checksum

# When, where and by which release it was built is no part of what a model is.
CIRCUMSTANCES = ("built_utc", "catalog", "wavesmith_version")
FINGERPRINT = "format_1_fingerprint"  # in the provenance, so that it outlasts saving the model again

# Every other kind is its class's name in lower case, with hyphens.
_KINDS = {"CubicPieces": "cubic-spline", "Process": "gaussian-process"}


def migrated(layout: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """The model keeps the fingerprint that the release which wrote the file gave to its results."""
    old = json.loads(layout)
    stored = old["fields"]["provenance"]
    provenance = stored["value"]
    # The releases that wrote optional fields are those that left the circumstances out.
    if "optional" in old["fields"]["held_out"]:
        stored["value"] = {key: value for key, value in provenance.items() if key not in CIRCUMSTANCES}
    stored["value"] = provenance | {FINGERPRINT: checksum(json.dumps(old), arrays)}
    return _node(old, arrays)


def with_amplitude_errors(model: Model) -> Model:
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


def _node(old: dict[str, Any], arrays: dict[str, Any]) -> Any:
    match old:
        case {"array": name}:
            return {"kind": "array", "dataset": name}
        case {"tuple": items}:
            return [_node(item, arrays) for item in items]
        case {"modes": items}:
            return {"kind": "by-mode", "items": [[ell, m, _node(item, arrays)] for ell, m, item in items]}
        case {"value": value}:
            return {"kind": "json", "value": value}
    name = old["part"]
    new = {key: _node(item, arrays) for key, item in (old["fields"] | old.get("optional", {})).items()}
    if name == "ParameterSpace":
        hull = {"kind": "hull", "facets": new["facets"], "box_share": new["hull_share"]}
        new["domain"] = hull if len(arrays[new["facets"]["dataset"]]) else None
    elif name == "DecodedMode":
        new["translator"] = new["features"]
    elif name == "HeldOut":
        new.setdefault("amplitude_errors", {"kind": "by-mode", "items": []})
    return new | {"kind": _KINDS.get(name, re.sub("(?<=.)(?=[A-Z])", "-", name).lower())}
