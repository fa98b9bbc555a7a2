"""The options of the waldo method."""

from dataclasses import dataclass
from pathlib import Path

from wavesmith._util.errors import InputError


@dataclass(frozen=True)
class Configuration:
    quantile: float = 0.99  # of each mode's mismatches, above which a waveform is flagged
    epochs: int | None = None  # by default the authors' 500 on a GPU, and far fewer without one
    batch_size: int = 1
    folds: int = 1  # with 2 or more, as many further networks give a cross-validated loss
    retrain: bool = False  # train once more, without the flagged runs
    noise_test: bool = False
    checkpoint: Path | None = None  # where training is saved, and resumed from
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.quantile < 1:
            raise InputError(f"The quantile is {self.quantile}. It must lie between 0 and 1, like 0.99.")
        for name, least in (("epochs", 1), ("batch_size", 1), ("folds", 1), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and least <= value < 2**63):
                raise InputError(f"{name} is {value}. It must be a whole number, {least} or more.")
