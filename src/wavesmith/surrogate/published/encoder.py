"""What a published method provides."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Protocol

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError

TRAINING = ("epochs", "batch_size", "learning_rate", "adam_betas", "seed")  # what every network takes


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """The defaults are the Proca paper's."""

    basis_size: int = 10
    latent_size: int = 2
    filters: int = 16  # in the autoencoder's first layer; each further layer doubles them
    extra_layers: int = 1
    epochs: int = 500
    batch_size: int = 16
    learning_rate: float = 1e-3
    adam_betas: tuple[float, float] = (0.5, 0.999)
    seed: int = 0

    def __post_init__(self) -> None:
        for field in fields(self):
            value, option = getattr(self, field.name), f"--{field.name.replace('_', '-')}"
            least = {"extra_layers": 0, "seed": 0, "batch_size": 2, "learning_rate": 1e-12}.get(field.name, 1)
            if isinstance(value, int | float) and not value >= least:
                raise InputError(f"{option} is {value}. It must be {least} or more.")
        if not all(0 <= beta < 1 for beta in self.adam_betas):
            raise InputError(f"--adam-betas are {self.adam_betas}. Both must lie from 0 to below 1.")


class Decoder(Protocol):
    """It uses NumPy alone, so that using a model never needs PyTorch."""

    def __call__(self, latent: RealArray) -> ComplexArray:
        """From (point, coordinate) to centred waveforms of unit height, as (point, time)."""

    def describe(self) -> str: ...


Trials = Sequence[Hyperparameters]
# The runs' latent coordinates, (run, coordinate); None where the decoder takes the scaled parameters.
Encodings = Iterator[tuple[RealArray | None, Decoder]]


@dataclass(frozen=True)
class Encoder:
    # From centred rows (run, time), their scaled parameters and a title, one encoding for each trial.
    encode: Callable[[ComplexArray, RealArray, Trials, str], Encodings]
    stored: tuple[str, type, str]  # its decoder's line of the model file's schema
    hyperparameters: tuple[str, ...]  # those that it reads; `compare` sweeps the first
    sweep: range
    neural: bool = False  # it needs PyTorch, takes a coarser time grid, and is tested on one fold
