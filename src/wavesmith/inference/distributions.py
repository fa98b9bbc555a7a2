"""The prior on one parameter: a fixed value, or a density between two ends."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith.inference.cosmology import comoving_volume_density

# A number; (lower, upper); (lower, upper, a name in _SHAPES or a function); or a Bilby prior.
PriorChoice = Any

_NODES = 2049
_FIXED_WIDTH = 1e-6  # relative: grids and tables need a span, even around one value
_SHAPES: dict[str, Callable[[RealArray], RealArray]] = {
    "uniform": np.ones_like,
    "log-uniform": np.reciprocal,
    "euclidean": np.square,
    "comoving": comoving_volume_density,
    "sine": np.sin,
    "cosine": np.cos,
    "linear": np.positive,
    "mass-fraction": lambda ratio: (1 + ratio) ** -2,  # uniform in m1 / M
    # The aligned part of an isotropic spin whose size is uniform, up to the farther end.
    "aligned-spin": lambda chi: np.log((np.abs(chi).max() + (chi[1] - chi[0]) / 2) / (np.abs(chi) + 1e-12)),
}


@dataclass(frozen=True, eq=False)
class Distribution:
    """A density that is constant between neighbouring `values`, at which its integral is `cumulative`."""

    shape: str
    values: RealArray
    cumulative: RealArray

    @classmethod
    def chosen(cls, name: str, choice: PriorChoice, default_shape: str = "uniform") -> Distribution:
        if isinstance(choice, Distribution):
            return choice
        if hasattr(choice, "prob"):
            choice = choice.minimum if choice.is_fixed else (choice.minimum, choice.maximum, choice.prob)
        try:
            given = [*choice] if np.iterable(choice) and not isinstance(choice, str) else [choice]
            if len(given) == 1:
                given = [*given, *given, "fixed"]
            lower, upper, shape = (*given, default_shape) if len(given) == 2 else given
            lower, upper = float(lower), float(upper)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The prior on {name} must be a value, (lower, upper) or (lower, upper, shape)."
            ) from error
        if shape == "fixed" and -np.inf < lower == upper < np.inf:
            return cls(shape, np.array([lower, upper]), np.array([0.0, 1.0]))
        if not -np.inf < lower < upper < np.inf:
            raise InputError(
                f"The prior on {name} runs from {lower:g} to {upper:g}. "
                "Give a finite, rising range, or one value."
            )
        if not callable(shape) and shape not in _SHAPES:
            raise InputError(f"The prior on {name} has no shape {shape!r}. Choose from {', '.join(_SHAPES)}.")
        if shape in ("log-uniform", "comoving") and lower <= 0:
            raise InputError(f"A {shape} prior on {name} must start above 0.")
        spaced = np.geomspace if lower > 0 else np.linspace
        values = spaced(lower, upper, 2 if shape == "uniform" else _NODES)
        density = shape if callable(shape) else _SHAPES[shape]
        masses = density((values[1:] + values[:-1]) / 2) * np.diff(values)
        if not (np.all(masses >= 0) and 0 < masses.sum() < np.inf):
            raise InputError(f"The prior on {name} must be finite, not negative, and not zero everywhere.")
        cumulative = np.append(0.0, np.cumsum(masses))
        return cls("custom" if callable(shape) else shape, values, cumulative / cumulative[-1])

    @property
    def fixed(self) -> bool:
        return self.shape == "fixed"

    @property
    def lower(self) -> float:
        return float(self.values[0])

    @property
    def upper(self) -> float:
        return float(self.values[-1])

    @cached_property
    def span(self) -> tuple[float, float]:
        """The two ends, parted a little where they are one."""
        margin = _FIXED_WIDTH * (abs(self.lower) or 1.0) * self.fixed
        return self.lower - margin, self.upper + margin

    def quantile(self, levels: RealArray) -> RealArray:
        return np.interp(levels, self.cumulative, self.values)

    def cdf(self, values: RealArray) -> RealArray:
        return np.interp(values, self.span if self.fixed else self.values, self.cumulative)

    def log_density(self, values: RealArray) -> RealArray:
        """Inside the range; 0 for a fixed value."""
        if self.fixed:
            return np.zeros_like(values)
        cells = np.searchsorted(self.values[1:-1], values)
        return np.log(np.diff(self.cumulative)[cells] / np.diff(self.values)[cells])

    def described(self) -> dict[str, Any]:
        """Enough to make it again, with `from_description`."""
        table = {"values": self.values.tolist(), "shares": self.cumulative.tolist()}
        return {"lower": self.lower, "upper": self.upper, "shape": self.shape} | (
            table if self.shape == "custom" else {}
        )

    @classmethod
    def from_description(cls, name: str, stored: Mapping[str, Any]) -> Distribution:
        if stored["shape"] == "custom":
            return cls("custom", np.array(stored["values"]), np.array(stored["shares"]))
        return cls.chosen(name, (stored["lower"], stored["upper"], stored["shape"]))
