"""The choice of a method, with its hyperparameters. `auto` has none: it chooses for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith.surrogate.published import ENCODERS
from wavesmith.surrogate.published.encoder import Hyperparameters

METHODS = ("auto", *ENCODERS)
NETWORKS = tuple(name for name, encoder in ENCODERS.items() if encoder.neural)


@dataclass(frozen=True)
class Settings(Hyperparameters):
    method: str = "auto"

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Choose one of {', '.join(METHODS)}.")
        super().__post_init__()

    @classmethod
    def given(cls, method: str, settings: Mapping[str, Any]) -> Settings:
        """A user's own, each of which must have an effect."""
        known = [field.name for field in fields(Hyperparameters)]
        if unknown := sorted(settings.keys() - known):
            raise InputError(f"`build` has no setting {unknown[0]!r}. Its settings are {', '.join(known)}.")
        chosen = cls(method, **settings)
        for name in settings.keys() - chosen.in_use().keys():
            methods = [each for each, encoder in ENCODERS.items() if name in encoder.hyperparameters]
            raise InputError(f"--{name.replace('_', '-')} is for --method {' or '.join(methods)} only.")
        return chosen

    def in_use(self) -> dict[str, object]:
        names = () if self.method == "auto" else ENCODERS[self.method].hyperparameters
        return {name: getattr(self, name) for name in names}
