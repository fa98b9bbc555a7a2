"""The waveforms of an `auto` model: each mode is a sum over a basis, in the form that suits it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.surrogate.synthesis import CONSTANT, Formula, Sum, Synthesiser
from wavesmith.surrogate.translators import KernelSum, side_by_side
from wavesmith.waveform.modes import Mode


@dataclass(frozen=True, eq=False)
class Expansion:
    """A real series: `mean + coefficients(points) @ basis`."""

    mean: RealArray
    basis: RealArray
    coefficients: KernelSum


@dataclass(frozen=True, eq=False)
class ExpandedMode:
    """One part holds Re and Im side by side; two hold amplitude and phase.

    A `co_orbital` mode is stored as seen from the orbit, whose phase the dominant mode gives.
    """

    parts: tuple[Expansion, ...]
    co_orbital: bool

    @property
    def description(self) -> str:
        form = "complex" if len(self.parts) == 1 else "amplitude and phase"
        sizes = " + ".join(str(len(part.basis)) for part in self.parts)
        return f"{form}{', relative to the orbit' if self.co_orbital else ''}; basis of {sizes}"

    def formula(self, column: int, carrier: float) -> Formula:
        """For coefficients that hold those of the parts from `column` on."""
        vectors = [np.vstack([part.basis, part.mean]) for part in self.parts]
        first = [*range(column, column + len(self.parts[0].basis)), CONSTANT]
        if polar := len(self.parts) == 2:
            column += len(self.parts[0].basis)
            second = [*range(column, column + len(self.parts[1].basis)), CONSTANT]
        else:
            vectors, second = [vectors[0][:, 0::2], vectors[0][:, 1::2]], first
        return Formula(np.vstack(vectors), (Sum(0, first), Sum(len(first), second)), polar, carrier)


@dataclass(frozen=True, eq=False)
class ExpandedModes:
    dominant: Mode
    modes: dict[Mode, ExpandedMode]  # the dominant one first

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        return self._synthesiser(points)

    def complete(self, points: RealArray) -> ComplexArray:
        return self._synthesiser.complete(points)

    @cached_property
    def _synthesiser(self) -> Synthesiser:
        formulas, column = {}, 0
        for mode, fit in self.modes.items():
            formulas[mode] = fit.formula(column, mode[1] / self.dominant[1] if fit.co_orbital else 0.0)
            column += sum(len(part.basis) for part in fit.parts)
        parts = [part.coefficients for fit in self.modes.values() for part in fit.parts]
        return Synthesiser(side_by_side(parts), formulas)

    def describe(self, mode: Mode) -> str:
        return self.modes[mode].description
