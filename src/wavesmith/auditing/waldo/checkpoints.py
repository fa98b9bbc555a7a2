"""Saving training, so that it can resume."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from wavesmith._util.errors import InputError
from wavesmith._util.storage import atomic_write

_MARK = "wavesmith waldo checkpoint 1"
_UNREADABLE = (OSError, EOFError, RuntimeError, LookupError, TypeError, ValueError, pickle.UnpicklingError)


@dataclass(frozen=True)
class Checkpoint:
    """One file holds the state of each stage of training, with a fingerprint of what it was trained on."""

    path: Path | None

    def load(self, stage: str, fingerprint: str) -> dict[str, Any] | None:
        state = self._stages().get(stage)
        return state if state is not None and state["fingerprint"] == fingerprint else None

    def save(self, stage: str, fingerprint: str, state: dict[str, Any]) -> None:
        if self.path is not None:
            stages = self._stages() | {stage: state | {"fingerprint": fingerprint}}
            with atomic_write(self.path) as scratch:
                torch.save({_MARK: stages}, scratch)

    def _stages(self) -> dict[str, dict[str, Any]]:
        if self.path is None or not self.path.exists():
            return {}
        try:
            return dict(torch.load(self.path, map_location="cpu", weights_only=True)[_MARK])
        except _UNREADABLE as error:
            raise InputError(
                f"{self.path}: exists, and is not a checkpoint that wavesmith can read. "
                "Remove it, or choose another path."
            ) from error
