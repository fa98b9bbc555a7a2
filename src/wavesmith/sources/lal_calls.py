"""One binary's polarisations from LAL, called as Bilby calls it. Worker processes import only this."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import lal
import lalsimulation
import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray

STRAIN_UNIT = 1e-21  # of a batch, which is in single precision
NYQUIST_MF = 0.4  # above the ringdown of every mode, as models in time demand


@contextmanager
def quietly() -> Iterator[None]:
    """Or LAL prints its own account of every error that we go on to handle."""
    level = lal.GetDebugLevel()
    lal.ClobberDebugLevel(0)
    try:
        yield
    finally:
        lal.ClobberDebugLevel(level)


@dataclass(frozen=True)
class LalModel:
    """A binary lies at 1 Mpc, and has Bilby's parameters, but that `mass_ratio` is 1 or more."""

    code: int
    f_ref_hz: float
    f_start_hz: float  # where a model in time starts; 0 for its whole length

    def at_frequencies(self, binary: Mapping[str, float], frequencies_hz: RealArray) -> ComplexArray:
        """Rows h+ and hx in 1/Hz. Only some models in frequency can do this."""
        return np.array(self._sequence(self._arguments(binary), None, _vector(frequencies_hz)))

    def on_even_grid(
        self, binary: Mapping[str, float], frequencies_hz: RealArray, step_hz: float
    ) -> ComplexArray:
        """The same from any model, at rising multiples of `step_hz`."""
        phase, *bodies, inclination = self._arguments(binary)
        in_time = not lalsimulation.SimInspiralImplementedFDApproximants(self.code)
        top_hz = 2.0 ** math.ceil(math.log2(NYQUIST_MF / (binary["total_mass"] * lal.MTSUN_SI)))
        # Some models in frequency need the reference inside the band.
        ends_hz = (min(frequencies_hz[0], self.f_ref_hz), max(frequencies_hz[-1], self.f_ref_hz) + step_hz)
        band_hz = (self.f_start_hz, top_hz) if in_time else ends_hz
        make = lalsimulation.SimInspiralFD if in_time else lalsimulation.SimInspiralChooseFDWaveform
        made = make(
            *(*bodies, 1e6 * lal.PC_SI, inclination, phase, 0.0, 0.0, 0.0),
            *(step_hz, *band_hz, self.f_ref_hz, None, self.code),
        )
        bins = np.rint(frequencies_hz / step_hz).astype(int)
        rows = np.array([each.data.data[bins[bins < each.data.length]] for each in made])
        if in_time:  # which keeps the time of the peak in its epoch
            rows *= np.exp(-2j * np.pi * float(made[0].epoch) * frequencies_hz[: rows.shape[1]])
        return np.pad(rows, ((0, 0), (0, len(frequencies_hz) - rows.shape[1])))

    def batch(
        self,
        binaries: Mapping[str, RealArray],
        frequencies_hz: RealArray,
        orders: Sequence[int],
        step_hz: float | None = None,
    ) -> ComplexArray:
        """Shape (binary, order, h+ or hx, frequency), in `STRAIN_UNIT` / Hz; NaN where LAL fails.

        Order m is the part of the wave that turns as `exp(i m phase)`: the modes of that |m| in the frame
        that follows the orbit. LAL makes each by itself; or, with `step_hz`, they are solved for from as
        many whole waves on that even grid. One order stands for the whole wave.
        """
        count, frequencies = len(binaries["total_mass"]), _vector(frequencies_hz)
        made = np.full((count, len(orders), 2, len(frequencies_hz)), np.nan, complex)
        options = [_modes_of_order(m) if len(orders) > 1 and not step_hz else None for m in orders]
        steps = next(each for each in itertools.count(1) if len({m % each for m in orders}) == len(orders))
        turns_rad = 2 * np.pi / steps * np.arange(len(orders))
        unmixing = np.linalg.inv(np.exp(1j * np.outer(turns_rad, orders)))
        rows = zip(*(column.tolist() for column in binaries.values()), strict=True)
        with quietly():
            for row, binary in enumerate(dict(zip(binaries, values, strict=True)) for values in rows):
                with suppress(RuntimeError):
                    if step_hz:
                        turned = (binary | {"phase": binary["phase"] + turn} for turn in turns_rad)
                        waves = [self.on_even_grid(each, frequencies_hz, step_hz) for each in turned]
                        made[row] = np.tensordot(unmixing, waves, 1)
                    else:
                        arguments = self._arguments(binary)
                        made[row] = [self._sequence(arguments, each, frequencies) for each in options]
        return (made / STRAIN_UNIT).astype(np.complex64)

    def _sequence(self, arguments: tuple[float, ...], options: Any, frequencies: Any) -> Any:
        plus, cross = lalsimulation.SimInspiralChooseFDWaveformSequence(
            *arguments[:-1], self.f_ref_hz, 1e6 * lal.PC_SI, arguments[-1], options, self.code, frequencies
        )
        return plus.data.data, cross.data.data

    def _arguments(self, binary: Mapping[str, float]) -> tuple[float, ...]:
        """The phase, both masses in kg, both spin vectors, and the inclination from the orbit's axis."""
        lighter = binary["total_mass"] * lal.MSUN_SI / (1 + binary["mass_ratio"])
        masses, phase = (lighter * binary["mass_ratio"], lighter), binary["phase"]
        if "tilt_1" not in binary:
            spins = (0.0, 0.0, binary.get("chi_1", 0.0), 0.0, 0.0, binary.get("chi_2", 0.0))
            return phase, *masses, *spins, binary["theta_jn"]
        angles = (binary[name] for name in ("theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2"))
        inclination, *tilted = lalsimulation.SimInspiralTransformPrecessingNewInitialConditions(
            *angles, *masses, self.f_ref_hz, phase
        )
        return phase, *masses, *tilted, inclination


def _vector(values: RealArray) -> Any:
    vector = lal.CreateREAL8Vector(len(values))
    vector.data = values
    return vector


def _modes_of_order(m: int) -> Any:
    modes, options = lalsimulation.SimInspiralCreateModeArray(), lal.CreateDict()
    for ell in {1: (2,), 2: (2, 3)}.get(m, (m,)):  # those that the Phenom models have
        lalsimulation.SimInspiralModeArrayActivateMode(modes, ell, m)
        lalsimulation.SimInspiralModeArrayActivateMode(modes, ell, -m)
    lalsimulation.SimInspiralWaveformParamsInsertModeArray(options, modes)
    return options
