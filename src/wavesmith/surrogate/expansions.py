"""The waveforms of an `auto` model: each mode is a sum over a basis, in the form that suits it."""

from dataclasses import dataclass

import numpy as np

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.surrogate.translators import KernelSum
from wavesmith.waveform.modes import Mode


@dataclass(frozen=True, eq=False)
class Expansion:
    """A real series: `mean + coefficients(points) @ basis`."""

    mean: RealArray
    basis: RealArray
    coefficients: KernelSum

    def __call__(self, points: RealArray) -> RealArray:
        series = self.coefficients(points) @ self.basis
        series += self.mean
        return series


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


@dataclass(frozen=True, eq=False)
class ExpandedModes:
    dominant: Mode
    modes: dict[Mode, ExpandedMode]  # the dominant one first

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        waveforms, orbital_phase = {}, np.zeros(0)
        for mode, fit in self.modes.items():
            parts = [part(points) for part in fit.parts]
            if mode == self.dominant and len(parts) == 2 and mode[1]:
                orbital_phase = parts[1] / mode[1]
            waveforms[mode] = joined(parts, mode[1] * orbital_phase if fit.co_orbital else None)
        return waveforms

    def describe(self, mode: Mode) -> str:
        return self.modes[mode].description


def joined(parts: list[RealArray], carrier_phase: RealArray | None = None) -> ComplexArray:
    """The complex series that `parts` stand for, turned by `carrier_phase`."""
    if len(parts) == 2:
        return parts[0] * np.exp(1j * (parts[1] if carrier_phase is None else parts[1] + carrier_phase))
    series = parts[0].view(complex)
    return series if carrier_phase is None else series * np.exp(1j * carrier_phase)
