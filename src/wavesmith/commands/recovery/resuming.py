"""Each finished injection of a campaign on disk, so that one that was cut short goes on where it was."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wavesmith import __version__
from wavesmith._util.storage import write_json
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.run import Run
from wavesmith.detector.network import Network

_FORMAT_VERSION = 2


def injection_key(
    settings: Mapping[str, Any], network: Network, run: Run, others: Catalog | Sequence[Run]
) -> str:
    """Changes with anything that could change the injection's result."""
    described = [__version__, _FORMAT_VERSION, settings, run.name, dict(run.parameters), dict(run.metadata)]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode())
    for array in (
        network.psd,
        *(array for each in (run, *others) for array in (each.times, *each.modes.values())),
    ):
        digest.update(array.tobytes())
    return digest.hexdigest()[:24]


def stored_injection(folder: Path, key: str) -> dict[str, Any] | None:
    try:
        return json.loads(_file(folder, key).read_text(encoding="utf-8"))["injection"]
    except OSError, ValueError, KeyError:
        return None


def store_injection(folder: Path, key: str, outcome: Mapping[str, Any]) -> None:
    write_json(_file(folder, key), _FORMAT_VERSION, {"injection": outcome})


def _file(folder: Path, key: str) -> Path:
    return folder / "injections" / f"{key}.json"
