"""Reading overlaps back from cubic splines over mass, arrival time and the model's parameters.

Mode n is `sum_b alpha_b e_b` over its block of real basis vectors, so `<d|h_n> = sum_b alpha_b <d|e_b>` and
`<h_n|h_k> = sum_ab alpha_a alpha_b <e_a|e_b>`. `alpha` is (waveform, Re or Im, basis vector) throughout,
and a position is counted in steps of its grid.
"""

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith._util.compiling import compiled, inner
from wavesmith.waveform.splines import spline_weights


@inner
def spline_cell(position: float, coefficients: int) -> tuple[int, tuple[float, float, float, float]]:
    first = min(max(int(position), 0), coefficients - 4)
    w0, w1, w2, w3 = spline_weights(position - first)
    return first, (np.float32(w0), np.float32(w1), np.float32(w2), np.float32(w3))  # type: ignore[return-value]


@compiled
def coefficients_at(table: RealArray, counts: IndexArray, positions: RealArray) -> RealArray:
    """`table` is (node, Re or Im, basis vector), with `counts` nodes along the parameters."""
    alpha = np.zeros((len(positions), 2, table.shape[2]), np.float32)
    for w in range(len(positions)):
        for corner in range(4 ** len(counts)):
            node, weight = 0, np.float32(1)
            for axis in range(len(counts)):
                first, weights = spline_cell(positions[w, axis], counts[axis])
                offset = (corner >> (2 * axis)) & 3
                node = node * counts[axis] + first + offset
                weight *= weights[offset]
            for part in range(2):
                for b in range(table.shape[2]):
                    alpha[w, part, b] += weight * table[node, part, b]
    return alpha


@compiled
def overlaps_at(
    with_data: RealArray,
    with_itself: RealArray,
    blocks: IndexArray,
    starts_s: RealArray,
    step_s: float,
    mass_positions: RealArray,
    alpha: RealArray,
    arrivals_s: RealArray,
    wanted: BoolArray,
) -> tuple[ComplexArray, ComplexArray]:
    """From the fields of `Tables`, what `extrinsic.Overlaps` returns."""
    waveforms, count, detectors = arrivals_s.shape
    modes, rows = len(blocks) - 1, np.empty((2, alpha.shape[2]), np.float32)
    matched = np.empty((waveforms, count, detectors, modes), np.complex128)
    products = np.empty((waveforms, detectors, modes, modes, 2), np.complex128)
    for w in range(waveforms):
        i, by_mass = spline_cell(mass_positions[w], len(with_data))
        _mode_products(with_itself, i, by_mass, blocks, alpha[w], rows, products[w])
        for p in range(count):
            for d in range(detectors if wanted[w, p] else 0):
                j, (t0, t1, t2, t3) = spline_cell(
                    (arrivals_s[w, p, d] - starts_s[d]) / step_s, with_data.shape[2]
                )
                for n in range(modes):
                    overlap = 0j
                    for step in range(4):
                        real = imaginary = np.float32(0)
                        for b in range(blocks[n], blocks[n + 1]):
                            value = t0 * with_data[i + step, d, j, b] + t1 * with_data[i + step, d, j + 1, b]
                            value += (
                                t2 * with_data[i + step, d, j + 2, b] + t3 * with_data[i + step, d, j + 3, b]
                            )
                            real += value * alpha[w, 0, b]
                            imaginary += value * alpha[w, 1, b]
                        overlap += complex(by_mass[step] * real, by_mass[step] * imaginary)
                    matched[w, p, d, n] = overlap
    return matched, products


@inner
def _mode_products(
    table: RealArray,
    i: int,
    by_mass: tuple[float, float, float, float],
    blocks: IndexArray,
    alpha: RealArray,
    rows: RealArray,
    products: ComplexArray,
) -> None:
    w0, w1, w2, w3 = by_mass
    for d in range(table.shape[1]):
        for n in range(len(blocks) - 1):
            rows[:] = 0
            for a in range(blocks[n], blocks[n + 1]):
                real, imaginary = alpha[0, a], alpha[1, a]
                for b in range(blocks[n], blocks[-1]):
                    value = w0 * table[i, d, a, b] + w1 * table[i + 1, d, a, b]
                    value += w2 * table[i + 2, d, a, b] + w3 * table[i + 3, d, a, b]
                    rows[0, b] += real * value
                    rows[1, b] += imaginary * value
            for k in range(n, len(blocks) - 1):
                rr = ri = ir = ii = 0.0
                for b in range(blocks[k], blocks[k + 1]):
                    rr += rows[0, b] * alpha[0, b]
                    ri += rows[0, b] * alpha[1, b]
                    ir += rows[1, b] * alpha[0, b]
                    ii += rows[1, b] * alpha[1, b]
                products[d, n, k, 0] = complex(rr - ii, ri + ir)
                products[d, n, k, 1] = complex(rr + ii, ir - ri)
