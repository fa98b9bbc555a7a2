"""The inner products of a linear form's basis with the data and with itself, over mass and arrival time."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.compiling import compiled
from wavesmith.detector.network import Network
from wavesmith.likelihood.overlaps.linear_form import LinearForm
from wavesmith.waveform.phasors import phasor
from wavesmith.waveform.splines import spline_gain
from wavesmith.waveform.units import SOLAR_MASS_S

_PHASE_ERROR = 1e-6  # of exp(2 pi i f t) between its nodes: about the rounding of single precision


@dataclass(frozen=True, eq=False)
class Correlator:
    """Only a fraction of a second matters, so matrix products beat a Fourier transform of it all.

    Over so short a span, `exp(2 pi i f t)` is a polynomial in f within each block of the band. So one product
    gathers a block onto its few nodes, and a second takes the nodes to every time.
    """

    form: LinearForm
    network: Network
    gathering: RealArray  # detector, block, (node, Re or Im), (frequency in the block, Re or Im)
    phases: RealArray  # time, (block, node, Re or Im)
    weights: RealArray  # detector, (frequency, Re or Im)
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
    ) -> Correlator:
        """Detector d is correlated at `starts_s[d] + step_s * arange(count)` from the trigger."""
        bins = np.searchsorted(network.frequencies_hz * (lightest * SOLAR_MASS_S), form.highest_mf) + 1
        frequencies, unit = network.frequencies_hz[:bins], float(1 / network.whitener.max())
        whitener = network.whitener[:, :bins] * unit
        reach_s = step_s * (count - 1) / 2
        middles_s = starts_s + reach_s
        data = network.whitened[:, :bins] * whitener * np.exp(2j * np.pi * np.outer(middles_s, frequencies))
        if as_spline:
            data /= spline_gain(np.minimum(frequencies * step_s, 0.5))

        nodes, lagrange = _nodes_in_block(count, reach_s / network.duration_s, len(frequencies))
        width = lagrange.shape[1]
        blocks = np.pad(data, ((0, 0), (0, -len(frequencies) % width))).reshape(len(data), -1, 1, 1, width)
        turns = (lagrange[:, None] * [[1], [-1j]]).astype(np.complex64)
        gathering = np.multiply(blocks.astype(np.complex64), turns, order="C")
        nodes_hz = (frequencies[::width, None] + nodes / network.duration_s).ravel()
        return cls(
            form,
            network,
            gathering.view(np.float32).reshape(len(data), -1, 2 * len(nodes), 2 * width),
            _phasors(np.linspace(reach_s, -reach_s, count), nodes_hz).view(np.float32),
            np.repeat(whitener, 2, axis=1).astype(np.float32),
            unit,
        )

    @staticmethod
    def bytes_needed(network: Network, count: int, step_s: float) -> float:
        bins = len(network.frequencies_hz)
        nodes, lagrange = _nodes_in_block(count, step_s * (count - 1) / 2 / network.duration_s, bins)
        return 8.0 * len(nodes) * bins * (2 * len(network.detectors) + count / lagrange.shape[1])

    def at_mass(self, total_mass: float, lowest_hz: float = 0.0) -> tuple[RealArray, RealArray]:
        """`<data | basis>` as (detector, time, basis), and `<basis | basis>` as (detector, basis, basis)."""
        frequencies_hz = self.network.frequencies_hz
        basis = self.form.at_mass(frequencies_hz, total_mass, 1 / self.unit)
        first = min(int(np.searchsorted(frequencies_hz, lowest_hz)), len(basis))
        _, _, rows, width = self.gathering.shape
        start, end = 2 * first // width, -(-2 * len(basis) // width)
        parts = np.zeros((end * width, self.form.size), np.float32)
        in_band = parts[2 * first : 2 * len(basis)]
        in_band[0::2], in_band[1::2] = basis[first:].real, basis[first:].imag
        gathered = self.gathering[:, start:end] @ parts.reshape(end, width, self.form.size)[start:]
        with_data = self.phases[:, rows * start : rows * end] @ gathered.reshape(
            len(gathered), rows * (end - start), self.form.size
        )
        whitened = (weight[2 * first : 2 * len(basis), None] * in_band for weight in self.weights)
        return with_data, np.array([each.T @ each for each in whitened])


def _nodes_in_block(times: int, cycles_per_bin: float, bins: int) -> tuple[RealArray, RealArray]:
    """Chebyshev's nodes in the widest block that they serve, in bins, and their Lagrange polynomials there.

    More nodes make the first product dearer and the second cheaper, so their number grows with the times.
    """
    count = int(np.clip(math.sqrt(times) / 1.5, 8, 28))
    half_turn_rad = 2 * (_PHASE_ERROR * math.factorial(count) / 2) ** (1 / count)
    width = int(min(half_turn_rad / (math.pi * cycles_per_bin), bins))
    if width <= count:
        return np.arange(count), np.eye(count)
    nodes = chebyshev.chebpts1(count)
    at_bins, at_nodes = (chebyshev.chebvander(x, count - 1).T for x in (np.linspace(-1, 1, width), nodes))
    return (nodes + 1) * (width - 1) / 2, np.linalg.solve(at_nodes, at_bins)


@compiled
def _phasors(times_s: RealArray, frequencies_hz: RealArray) -> ComplexArray:
    out = np.empty((len(times_s), len(frequencies_hz)), np.complex64)
    for row in range(len(times_s)):
        for column in range(len(frequencies_hz)):
            out[row, column] = phasor(2 * math.pi * times_s[row] * frequencies_hz[column])
    return out
