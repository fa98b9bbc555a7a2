"""The inner products of a linear form's basis with the data and with itself, over mass and arrival time."""

from dataclasses import dataclass

import numpy as np

from wavesmith.arrays import RealArray
from wavesmith.inference.linear_form import LinearForm
from wavesmith.inference.network import Network
from wavesmith.waveform.splines import spline_gain
from wavesmith.waveform.units import SOLAR_MASS_S


@dataclass(frozen=True, eq=False)
class Correlator:
    """Only a fraction of a second matters, so one matrix product beats a Fourier transform of it all."""

    form: LinearForm
    network: Network
    shifted_data: RealArray  # rows (detector, time); columns (frequency, Re or Im)
    weights: RealArray  # rows detector; the same columns
    unit: float  # the size of a strain whose whitened value is 1

    @classmethod
    def of(
        cls,
        form: LinearForm,
        network: Network,
        lightest: float,
        starts_s: RealArray,
        step_s: float,
        count: int,
        as_spline: bool,
    ) -> "Correlator":
        """Detector d is correlated at `starts_s[d] + step_s * arange(count)` from the trigger."""
        bins = np.searchsorted(network.frequencies_hz * (lightest * SOLAR_MASS_S), form.highest_mf) + 1
        frequencies, unit = network.frequencies_hz[:bins], float(1 / network.whitener.max())
        whitener = network.whitener[:, :bins] * unit
        data = network.whitened[:, :bins] * whitener * np.exp(2j * np.pi * np.outer(starts_s, frequencies))
        if as_spline:
            data /= spline_gain(np.minimum(frequencies * step_s, 0.5))
        # A table of coarse times by one of fine times needs few exponentials.
        stride = int(np.sqrt(count)) + 1
        fine, coarse = (
            np.exp(2j * np.pi * step_s * every * np.outer(np.arange(stride), frequencies))
            for every in (1, stride)
        )
        shifted = (data[:, None, None] * coarse[:, None]).astype(np.complex64) * fine.astype(np.complex64)
        rows = shifted.reshape(len(data), stride**2, -1)[:, :count].reshape(len(data) * count, -1)
        return cls(
            form, network, rows.view(np.float32), np.repeat(whitener, 2, axis=1).astype(np.float32), unit
        )

    def at_mass(self, total_mass: float, lowest_hz: float = 0.0) -> tuple[RealArray, RealArray]:
        """`<data | basis>` as (detector, time, basis), and `<basis | basis>` as (detector, basis, basis)."""
        basis = self.form.at_mass(self.network.frequencies_hz, total_mass, 1 / self.unit)
        first = min(int(np.searchsorted(self.network.frequencies_hz, lowest_hz)), len(basis))
        columns = slice(2 * first, 2 * len(basis))
        parts: RealArray = np.empty((len(basis) - first, 2, self.form.size), np.float32)
        parts[:, 0], parts[:, 1] = basis[first:].real, basis[first:].imag
        parts = parts.reshape(-1, self.form.size)
        with_data = (self.shifted_data[:, columns] @ parts).reshape(len(self.weights), -1, self.form.size)
        whitened = (weight[columns, None] * parts for weight in self.weights)
        return with_data, np.array([each.T @ each for each in whitened])
