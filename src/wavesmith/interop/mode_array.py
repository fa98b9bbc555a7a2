"""`mode_array`, by which Bilby and PyCBC ask for some of a model's modes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.surrogate.model import Model, Waveforms
from wavesmith.waveform.modes import Mode, completed_modes, labels


def with_modes(model: Model, mode_array: Iterable[Sequence[int]] | None) -> Model:
    """The model with only these modes, each with its -m partner. None keeps them all."""
    if mode_array is None:
        return model
    asked = completed_modes((int(ell), int(m)) for ell, m in mode_array)
    held = completed_modes(model.fitted_modes)
    if not asked or not set(asked) <= set(held):
        raise InputError(f"mode_array asks for {labels(asked) or 'no mode'}. The model has {labels(held)}.")
    fitted = tuple(mode for mode in model.fitted_modes if mode in asked)
    return replace(model, waveforms=_SomeModes(model.waveforms, asked), fitted_modes=fitted)


@dataclass(frozen=True)
class _SomeModes:
    whole: Waveforms
    modes: list[Mode]

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        return {mode: series for mode, series in self.whole(points).items() if mode in self.modes}

    def describe(self, mode: Mode) -> str:
        return self.whole.describe(mode)
