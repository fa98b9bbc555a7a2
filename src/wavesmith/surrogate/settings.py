"""The methods, and what can be set about them."""

from dataclasses import dataclass, fields

from wavesmith.errors import InputError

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
            if field.name in _USED_BY and value != field.default and self.method not in _USED_BY[field.name]:
                raise InputError(f"{option} is for --method {' or '.join(_USED_BY[field.name])} only.")
            least = {"extra_layers": 0, "seed": 0, "batch_size": 2, "learning_rate": 1e-12}.get(field.name, 1)
            if isinstance(value, int | float) and not value >= least:
                raise InputError(f"{option} is {value}. It must be {least} or more.")
        if not all(0 <= beta < 1 for beta in self.adam_betas):
            raise InputError(f"--adam-betas are {self.adam_betas}. Both must lie from 0 to below 1.")

    def in_use(self) -> dict[str, object]:
        used = [name for name, methods in _USED_BY.items() if self.method in methods]
        return {name: getattr(self, name) for name in used + ["seed"] * (self.method in NETWORKS)}
