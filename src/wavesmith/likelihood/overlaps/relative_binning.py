"""Overlaps from a waveform at a few frequencies (Zackay, Dai and Venumadhav, arXiv:1806.08792).

Each order m of the wave is `h_m(f) = r_m(f) h0_m(f)`, with a fixed chirp h0. The ratio r is smooth, so it is
`sum_k B_k(f) r(f_k)` for the polynomials B through the six nearest nodes. The sums over the band are then
made once: `<d|h>(t) = sum_k r_k W_k(t)`, and `<h|h> = sum_kl r_k conj(r_l) G_kl`. Between two orders, which
hardly overlap, the product of the ratios is interpolated in their place, as in Leslie, Dai and Pratten,
arXiv:2109.09872. With every frequency as a node, these are the exact overlaps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith._util.compiling import compiled
from wavesmith.detector.network import Network
from wavesmith.likelihood.extrinsic import ModePattern
from wavesmith.likelihood.overlaps.grids import check_table_size
from wavesmith.likelihood.overlaps.interpolation import spline_cell
from wavesmith.sources.lal_calls import STRAIN_UNIT
from wavesmith.waveform.phasors import phasors
from wavesmith.waveform.splines import spline_gain

DISTANCE_UNIT_MPC = 1000.0  # keeps whitened values near 1, for single precision
_STENCIL = 6
_FIRST_NODES = 16

# From frequencies in Hz to h0, as (order, frequency).
Chirp = Callable[[RealArray], ComplexArray]


def lagrange_weights(nodes: RealArray, frequencies: RealArray) -> tuple[IndexArray, RealArray]:
    """For each frequency, the first node of its stencil, and the weights of all six."""
    first = np.clip(np.searchsorted(nodes, frequencies) - _STENCIL // 2, 0, len(nodes) - _STENCIL)
    near = nodes[first[:, None] + np.arange(_STENCIL)]
    others = ~np.eye(_STENCIL, dtype=bool)
    factors = (frequencies[:, None] - near)[:, None] / np.where(others, near[:, :, None] - near[:, None], 1.0)
    return first, np.where(others, factors, 1.0).prod(axis=2)


def choose_nodes(
    examples: Callable[[RealArray], ComplexArray], chirp: Chirp, network: Network, tolerance: float
) -> RealArray:
    """Halves the worst intervals until the `examples` are missed by `tolerance` of their norm, in the mean.

    `examples` gives (example, order, h+ or hx, frequency). Nothing is heard above the last node.
    """
    frequencies = network.frequencies_hz
    gathered = np.append(0.0, np.cumsum((network.whitener**2).sum(axis=0)))
    made: dict[int, ComplexArray] = {}

    def at(bins: IndexArray) -> ComplexArray:
        if new := sorted(set(bins.tolist()) - set(made)):
            made.update(zip(new, np.moveaxis(np.nan_to_num(examples(frequencies[new])), -1, 0), strict=True))
        return np.stack([made[each] for each in bins.tolist()], axis=-1).astype(complex)

    def spread(count: int, top: int) -> IndexArray:
        return np.unique(
            np.searchsorted(frequencies, np.geomspace(frequencies[0], frequencies[top], count) - 1e-9)
        )

    probes = spread(48, -1)
    heard = (np.abs(at(probes)[..., :-1]) ** 2).sum(axis=(1, 2)) * np.diff(gathered[probes])
    norms = heard.sum(axis=1) + 1e-300
    beyond = np.cumsum((heard / norms[:, None]).mean(axis=0)[::-1])[::-1]
    bins = spread(_FIRST_NODES, probes[max(int(np.sum(beyond > tolerance**2 / 4)), 2 * _STENCIL)])
    while True:
        middles = (bins[1:] + bins[:-1]) // 2
        first, weights = lagrange_weights(frequencies[bins], frequencies[middles])
        ratios = at(bins) / chirp(frequencies[bins])[:, None]
        guessed = (ratios[..., first[:, None] + np.arange(_STENCIL)] * weights).sum(axis=-1)
        missed = np.abs(guessed * chirp(frequencies[middles])[:, None] - at(middles)) ** 2
        # The error vanishes at the nodes, so its mean square is half of that in the middle.
        errors = (missed.sum(axis=(1, 2)) / norms[:, None]).mean(axis=0) * np.diff(gathered[bins]) / 2
        if errors.sum() <= tolerance**2:
            return frequencies[bins]
        bins = np.union1d(bins, middles[errors > max(errors.max() / 20, tolerance**2 / len(errors))])


def pattern_of(orders: tuple[int, ...]) -> ModePattern:
    """For waves that were made at their own inclination, and at a phase of pi/2 unless they are whole."""
    harmonics = np.zeros((len(orders), 2, 2, 2, 1))
    harmonics[..., 0, 0] = np.array([[1, 1], [1, -1]]) * DISTANCE_UNIT_MPC / 2
    return ModePattern(-np.repeat(orders, 2).astype(np.int64), harmonics.reshape(-1, 2, 2, 1))


@dataclass(frozen=True, eq=False)
class SummaryData:
    """All that the overlaps need of the data. The components of a wave are h+ and hx of each order."""

    nodes_hz: RealArray
    orders: tuple[int, ...]
    inverse_chirp: ComplexArray  # order, h+ or hx, node
    with_data: ComplexArray  # W as spline coefficients in time: order, node, detector, time
    products: ComplexArray  # order, order, node, detector
    norms: RealArray  # G: order, detector, l - k + 5, node k
    start_s: float  # the time of the second coefficient, from the trigger
    step_s: float

    @classmethod
    def of(
        cls,
        network: Network,
        nodes_hz: RealArray,
        orders: tuple[int, ...],
        chirp: Chirp,
        times_s: tuple[float, float],
        step_s: float,
    ) -> SummaryData:
        network = network.within(slice(np.searchsorted(network.frequencies_hz, nodes_hz[-1]) + 1))
        frequencies, detectors = network.frequencies_hz, len(network.detectors)
        count = math.ceil((times_s[1] - times_s[0]) / step_s) + 3
        size = 8.0 * count * (len(orders) * len(nodes_hz) * detectors + len(frequencies))
        check_table_size(size, "Raise --f-min, or narrow --mass.")
        whitened = chirp(frequencies)[:, None] * network.whitener * (STRAIN_UNIT / DISTANCE_UNIT_MPC)
        matched = whitened * network.whitened.conj() / spline_gain(np.minimum(frequencies * step_s, 0.5))
        crossed = whitened[:, None] * whitened.conj()  # order, order, detector, frequency
        delays = phasors(-np.outer(frequencies, times_s[0] + step_s * np.arange(-1, count - 1)))

        with_data = np.zeros((len(orders), len(nodes_hz), detectors, count), np.complex64)
        products = np.zeros((len(orders), len(orders), len(nodes_hz), detectors), np.complex64)
        norms = np.zeros((len(orders), detectors, 2 * _STENCIL - 1, len(nodes_hz)), np.float32)
        first, weights = lagrange_weights(nodes_hz, frequencies)
        rows, columns = np.indices((_STENCIL, _STENCIL))
        nodes, starts = np.unique(first, return_index=True)
        for node, start, stop in zip(nodes, starts, [*starts[1:], None], strict=True):
            bins, near = slice(start, stop), slice(node, node + _STENCIL)
            spread = weights[bins].T[:, None]  # node, 1, frequency
            with_data[:, near] += (spread * matched[:, None, :, bins]).astype(np.complex64) @ delays[bins]
            products[:, :, near] += (crossed[..., bins] @ weights[bins]).mT
            block = (np.abs(whitened[:, :, None, bins]) ** 2 * weights[bins].T) @ weights[bins]
            norms[:, :, columns - rows + _STENCIL - 1, node + rows] += block
        # With a cross polarisation turned by -i, the pattern's factor i Fx gives Fx hx.
        inverse = (np.array([1, -1j])[:, None] / chirp(nodes_hz)[:, None]).astype(np.complex64)
        return cls(nodes_hz, orders, inverse, with_data, products, norms, times_s[0], step_s)

    def series(self, waves: ComplexArray) -> OverlapSeries:
        """`waves` is (waveform, order, h+ or hx, node), in `STRAIN_UNIT`."""
        (count, orders, _, nodes), detectors = waves.shape, self.with_data.shape[2]
        ratios = np.ascontiguousarray((waves * self.inverse_chirp).swapaxes(0, 1))
        with_data = ratios.reshape(orders, 2 * count, nodes) @ self.with_data.reshape(orders, nodes, -1)
        with_itself = np.zeros((count, detectors, orders, 2, orders, 2, 2), complex)
        for a, b in combinations_with_replacement(range(orders), 2):
            if a == b:
                block = _norms(ratios[a].real.copy(), ratios[a].imag.copy(), self.norms[a])
            else:
                pairs = (ratios[a][:, :, None] * ratios[b][:, None].conj()).reshape(-1, nodes)
                block = np.moveaxis((pairs @ self.products[a, b]).reshape(count, 2, 2, detectors), 3, 1)
            # The components hold positive frequencies only, so <h_n|h_k> is 0 and <h_n|conj h_k> has it all.
            with_itself[:, :, a, :, b, :, 1] = 2 * block
        return OverlapSeries(
            with_data.reshape(orders, count, 2, *self.with_data.shape[2:]),
            with_itself.reshape(count, detectors, 2 * orders, 2 * orders, 2),
            self.start_s,
            self.step_s,
        )

    def only(self, row: int) -> SummaryData:
        """Of one detector."""
        return replace(
            self,
            with_data=self.with_data[:, :, [row]],
            products=self.products[..., [row]],
            norms=self.norms[:, [row]].copy(),
        )


@dataclass(frozen=True, eq=False)
class OverlapSeries:
    """Of a batch of waveforms at `DISTANCE_UNIT_MPC`, over arrival time."""

    with_data: ComplexArray  # spline coefficients: order, waveform, h+ or hx, detector, time
    with_itself: ComplexArray  # as `Overlaps` gives it
    start_s: float
    step_s: float

    def __call__(self, arrivals_s: RealArray, wanted: BoolArray) -> tuple[ComplexArray, ComplexArray]:
        return _at_times(self.with_data, (arrivals_s - self.start_s) / self.step_s), self.with_itself


@compiled
def _norms(real: RealArray, imaginary: RealArray, bands: RealArray) -> ComplexArray:
    """`sum_kl r_k conj(r'_l) G_kl` as (waveform, detector, h+ or hx, h+ or hx)."""
    nodes = real.shape[2]
    norms = np.zeros((len(real), len(bands), 2, 2), np.complex128)
    x, y = np.empty(nodes, np.float32), np.empty(nodes, np.float32)
    for w in range(len(real)):
        for d in range(len(bands)):
            for second in range(2):
                x[:], y[:] = 0, 0
                for band in range(bands.shape[1]):
                    low, high = max(_STENCIL - 1 - band, 0), max(band - _STENCIL + 1, 0)
                    weights, xs, ys = bands[d, band, low:], x[low:], y[low:]
                    us, vs = real[w, second, high:], imaginary[w, second, high:]
                    for k in range(nodes - low - high):
                        xs[k] += weights[k] * us[k]
                        ys[k] += weights[k] * vs[k]
                for first in range(second + 1):
                    even = odd = np.float32(0)
                    for k in range(nodes):
                        even += real[w, first, k] * x[k] + imaginary[w, first, k] * y[k]
                        odd += imaginary[w, first, k] * x[k] - real[w, first, k] * y[k]
                    norms[w, d, first, second] = complex(even, odd)
    return norms


@compiled
def _at_times(series: ComplexArray, positions: RealArray) -> ComplexArray:
    waveforms, points, detectors = positions.shape
    values = np.empty((waveforms, points, detectors, 2 * len(series)), np.complex128)
    for w in range(waveforms):
        for p in range(points):
            for d in range(detectors):
                j, (t0, t1, t2, t3) = spline_cell(positions[w, p, d], series.shape[4])
                for n in range(2 * len(series)):
                    row = series[n // 2, w, n % 2, d]
                    values[w, p, d, n] = t0 * row[j] + t1 * row[j + 1] + t2 * row[j + 2] + t3 * row[j + 3]
    return values
