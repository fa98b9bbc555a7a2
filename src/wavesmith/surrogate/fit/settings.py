"""The methods, and what can be set about them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from wavesmith._util.errors import InputError

METHODS = ("auto", "svd", "eim", "autoencoder", "mlp")
NETWORKS = ("autoencoder", "mlp")

_USED_BY = {
    "basis_size": ("svd", "eim"),
    "latent_size": ("autoencoder",),
    "filters": ("autoencoder",),
    "extra_layers": ("mlp",),
    "epochs": NETWORKS,
    "batch_size": NETWORKS,
    "learning_rate": NETWORKS,
    "adam_betas": NETWORKS,
    "seed": NETWORKS,
}


@dataclass(frozen=True)
class Settings:
    """The defaults are the Proca paper's. `auto` has no settings: it chooses for itself."""

    method: str = "auto"
    basis_size: int = 10
    latent_size: int = 2
    filters: int = 16  # in the encoder's first layer; each further layer doubles them
    extra_layers: int = 1
    epochs: int = 500
    batch_size: int = 16
    learning_rate: float = 1e-3
    adam_betas: tuple[float, float] = (0.5, 0.999)
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Choose one of {', '.join(METHODS)}.")
        for field in fields(self):
            value, option = getattr(self, field.name), f"--{field.name.replace('_', '-')}"
            least = {"extra_layers": 0, "seed": 0, "batch_size": 2, "learning_rate": 1e-12}.get(field.name, 1)
            if isinstance(value, int | float) and not value >= least:
                raise InputError(f"{option} is {value}. It must be {least} or more.")
        if not all(0 <= beta < 1 for beta in self.adam_betas):
            raise InputError(f"--adam-betas are {self.adam_betas}. Both must lie from 0 to below 1.")

    @classmethod
    def given(cls, method: str, settings: Mapping[str, Any]) -> "Settings":
        """A user's own, each of which must have an effect."""
        if unknown := sorted(settings.keys() - _USED_BY.keys()):
            raise InputError(
                f"`build` has no setting {unknown[0]!r}. Its settings are {', '.join(_USED_BY)}."
            )
        chosen = cls(method, **settings)
        for name in settings.keys() - chosen.in_use().keys():
            raise InputError(
                f"--{name.replace('_', '-')} is for --method {' or '.join(_USED_BY[name])} only."
            )
        return chosen

    def in_use(self) -> dict[str, object]:
        return {name: getattr(self, name) for name, methods in _USED_BY.items() if self.method in methods}
