"""The compiled likelihood.

A detector sees `h = Re sum_n C_n exp(i m_n a) h_n / D`, where n runs over the fitted modes,
`a = pi/2 - phase`, and `C_n` holds the antenna pattern and the harmonics of the mode and its partner. So
`<d|h>` and `<h|h>` are short Fourier series in `a`, and the phase is marginalised for any mix of m by
summing them on a grid, in `marginalising`.
"""

import math

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, RealArray
from wavesmith._util.compiling import compiled, inner
from wavesmith.likelihood.marginalising import marginalise, sum_on_grid
from wavesmith.likelihood.overlaps.tables import Arrays
from wavesmith.waveform.splines import spline_weights


@inner
def _cell(position: float, coefficients: int) -> tuple[int, tuple[float, float, float, float]]:
    first = min(max(int(position), 0), coefficients - 4)
    return first, spline_weights(position - first)


@inner
def _interpolate_coefficients(tables: Arrays, position: RealArray, alpha: RealArray) -> None:
    alpha[:] = 0
    for corner in range(4 ** len(tables.node_counts)):
        node, weight = 0, 1.0
        for axis in range(len(tables.node_counts)):
            first, weights = _cell(position[1 + axis], tables.node_counts[axis])
            offset = (corner >> (2 * axis)) & 3
            node = node * tables.node_counts[axis] + first + offset
            weight *= weights[offset]
        for part in range(2):
            for b in range(alpha.shape[1]):
                alpha[part, b] += np.float32(weight) * tables.coefficients[node, part, b]


@inner
def _mode_products(
    tables: Arrays, mass_position: float, alpha: RealArray, rows: RealArray, products: ComplexArray
) -> None:
    """`products[d, n, k]` gets `<h_n|h_k>` and `<h_n|conj h_k>` for k >= n, bilinear in the two modes."""
    table, blocks = tables.with_itself, tables.blocks
    i, weights = _cell(mass_position, len(table))
    w0, w1, w2, w3 = (
        np.float32(weights[0]),
        np.float32(weights[1]),
        np.float32(weights[2]),
        np.float32(weights[3]),
    )
    for d in range(table.shape[1]):
        for n in range(len(blocks) - 1):
            rows[:] = 0
            for a in range(blocks[n], blocks[n + 1]):
                real, imaginary = alpha[0, a], alpha[1, a]
                for b in range(blocks[n], blocks[-1]):
                    value = (
                        w0 * table[i, d, a, b]
                        + w1 * table[i + 1, d, a, b]
                        + w2 * table[i + 2, d, a, b]
                        + w3 * table[i + 3, d, a, b]
                    )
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


@inner
def _antenna_pattern(tensor: RealArray, x: complex, y: complex, z: complex) -> complex:
    """`F+ + i Fx` from the polarisation's complex unit vector."""
    diagonal = tensor[0, 0] * x * x + tensor[1, 1] * y * y + tensor[2, 2] * z * z
    return diagonal + 2 * (tensor[0, 1] * x * y + tensor[0, 2] * x * z + tensor[1, 2] * y * z)


@inner
def _add_term(series: ComplexArray, order: int, term: complex) -> None:
    series[abs(order)] += term if order >= 0 else term.conjugate()


@inner
def _phase_series(
    tables: Arrays,
    mass_position: float,
    alpha: RealArray,
    products: ComplexArray,
    view: RealArray,
    reference: int,
    scratch: ComplexArray,
    series: ComplexArray,
) -> float:
    """Fill `series` with the terms in `a` of `<d|h>` and `<h|h>` at 1 Mpc; return the geocentre's time.

    `view` holds the arrival time at the reference detector, the sky's polar cosine and azimuth, the
    cosine of the inclination, and the polarisation angle.
    """
    cos_polar, sin_polar = view[1], math.sqrt(1 - view[1] ** 2)
    cos_azimuth, sin_azimuth = math.cos(view[2]), math.sin(view[2])
    turn = complex(math.cos(view[4]), -math.sin(view[4]))
    ex = turn * complex(-sin_azimuth, cos_polar * cos_azimuth)
    ey = turn * complex(cos_azimuth, cos_polar * sin_azimuth)
    ez = turn * complex(0.0, -sin_polar)
    nx, ny, sites = sin_polar * cos_azimuth, sin_polar * sin_azimuth, tables.positions_s
    geocentre = (
        view[0] + sites[reference, 0] * nx + sites[reference, 1] * ny + sites[reference, 2] * cos_polar
    )

    modes, inclination = len(tables.orders), complex(view[3], math.sqrt(1 - view[3] ** 2))
    for n in range(modes):
        multiple, own, mirrored = 1 + 0j, 0.0, 0.0
        for k in range(tables.harmonics.shape[3]):
            own += tables.harmonics[n, 0, 0, k] * multiple.real + tables.harmonics[n, 0, 1, k] * multiple.imag
            mirrored += (
                tables.harmonics[n, 1, 0, k] * multiple.real + tables.harmonics[n, 1, 1, k] * multiple.imag
            )
            multiple *= inclination
        scratch[0, n] = complex(own + mirrored, own - mirrored)

    table, blocks = tables.with_data, tables.blocks
    i, by_mass = _cell(mass_position, len(table))
    series[:] = 0
    for d in range(table.shape[1]):
        pattern = _antenna_pattern(tables.tensors[d], ex, ey, ez)
        arrival = geocentre - sites[d, 0] * nx - sites[d, 1] * ny - sites[d, 2] * cos_polar
        j, by_time = _cell((arrival - tables.starts_s[d]) / tables.step_s, table.shape[2])
        t0, t1, t2, t3 = (
            np.float32(by_time[0]),
            np.float32(by_time[1]),
            np.float32(by_time[2]),
            np.float32(by_time[3]),
        )
        for n in range(modes):
            overlap = 0j
            for step in range(4):
                real = imaginary = np.float32(0)
                for b in range(blocks[n], blocks[n + 1]):
                    value = (
                        t0 * table[i + step, d, j, b]
                        + t1 * table[i + step, d, j + 1, b]
                        + t2 * table[i + step, d, j + 2, b]
                        + t3 * table[i + step, d, j + 3, b]
                    )
                    real += value * alpha[0, b]
                    imaginary += value * alpha[1, b]
                overlap += complex(by_mass[step] * real, by_mass[step] * imaginary)
            weight = scratch[1, n] = complex(
                pattern.real * scratch[0, n].real, pattern.imag * scratch[0, n].imag
            )
            _add_term(series[0], tables.orders[n], weight * overlap)
            for k in range(n + 1):
                other = scratch[1, k] * (0.5 if k == n else 1.0)
                _add_term(
                    series[1], tables.orders[k] + tables.orders[n], other * weight * products[d, k, n, 0]
                )
                _add_term(
                    series[1],
                    tables.orders[k] - tables.orders[n],
                    other * weight.conjugate() * products[d, k, n, 1],
                )
    return geocentre


@inner
def _workspace(tables: Arrays) -> tuple[RealArray, RealArray, ComplexArray, ComplexArray, ComplexArray]:
    modes, size, highest = len(tables.orders), tables.with_data.shape[3], 0
    for order in tables.orders:
        highest = max(highest, abs(order))
    return (
        np.empty((2, size), np.float32),
        np.empty((2, size), np.float32),
        np.empty((len(tables.tensors), modes, modes, 2), np.complex128),
        np.empty((2, modes), np.complex128),
        np.empty((2, 2 * highest + 1), np.complex128),
    )


@compiled
def marginal_log_likelihoods(
    tables: Arrays,
    positions: RealArray,
    views: RealArray,
    wanted: BoolArray,
    reference: int,
    grid: RealArray,
    distances: RealArray,
    nearest: float,
    farthest: float,
    chances: RealArray,
    out: RealArray,
) -> None:
    """Each row of `positions` (mass, parameters) is shared by a group of `views`, which spreads its cost.

    `chances` has, for each view: the phase grid's offset, a distance from the prior, a Student-t deviate
    of 4 degrees, and a uniform one. `out` gets the marginal ln L; the pick's `2 * grid index + sign`,
    distance and ln L; and the time at the geocentre.
    """
    alpha, rows, products, scratch, series = _workspace(tables)
    values, terms = np.empty((2, grid.shape[2])), np.empty((4 * grid.shape[2], 4))
    for group in range(len(positions)):
        _interpolate_coefficients(tables, positions[group], alpha)
        _mode_products(tables, positions[group, 0], alpha, rows, products)
        for member in range(views.shape[1]):
            if not wanted[group, member]:
                continue
            out[group, member, 4] = _phase_series(
                tables, positions[group, 0], alpha, products, views[group, member], reference, scratch, series
            )
            sum_on_grid(series, chances[group, member, 0], grid, values)
            marginalise(
                values, distances, nearest, farthest, chances[group, member], terms, out[group, member]
            )


@compiled
def inner_products(
    tables: Arrays, position: RealArray, view: RealArray, reference: int, phase: float
) -> tuple[float, float]:
    """`<d|h>` and `<h|h>` of one source at 1 Mpc."""
    alpha, rows, products, scratch, series = _workspace(tables)
    _interpolate_coefficients(tables, position, alpha)
    _mode_products(tables, position[0], alpha, rows, products)
    _phase_series(tables, position[0], alpha, products, view, reference, scratch, series)
    with_data = with_itself = 0.0
    for order in range(series.shape[1]):
        angle = order * (math.pi / 2 - phase)
        turn = complex(math.cos(angle), math.sin(angle))
        with_data += (series[0, order] * turn).real
        with_itself += (series[1, order] * turn).real
    return with_data, with_itself
