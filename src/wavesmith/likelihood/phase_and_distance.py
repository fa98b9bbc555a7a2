"""The compiled average of the likelihood over phase and distance.

At one phase, with `r = <d|h> / sqrt(<h|h>)` and the signal's own SNR `x = sqrt(<h|h>) / D`,
`ln L = r x - x^2 / 2`. The grid of phases has a random offset. The integral over D takes one draw from the
prior and one from a Student-t around the peak in x, each weighted by the sum of the two densities (Veach and
Guibas 1995). Both estimates are unbiased however coarse they are, as importance sampling needs.
"""

import math

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, RealArray
from wavesmith._util.compiling import compiled, inner

_NEGLIGIBLE = 25.0  # in ln L below the best phase


@compiled
def marginalise(
    series: ComplexArray,
    wanted: BoolArray,
    grid: RealArray,
    distances: RealArray,
    nearest: float,
    farthest: float,
    deviates: RealArray,
) -> RealArray:
    """Shape (4, waveform, point): the mean's ln L; and one draw's `2 * grid index + sign`, distance and ln L.

    `deviates` has, for each point: the grid's offset, a distance from the prior, a Student-t deviate of 4
    degrees, and a uniform one.
    """
    out = np.zeros((4, len(wanted), wanted.shape[1]))
    values, terms = np.empty((2, grid.shape[2])), np.empty((4 * grid.shape[2], 4))
    for w in range(len(wanted)):
        for p in range(wanted.shape[1]):
            if wanted[w, p]:
                _sum_on_grid(series[w, p], deviates[w, p, 0], grid, values)
                _average(values, distances, nearest, farthest, deviates[w, p], terms, out[:, w, p])
    return out


@inner
def _sum_on_grid(series: ComplexArray, offset_rad: float, grid: RealArray, values: RealArray) -> None:
    """Both series at `offset_rad` plus each angle of `grid`, which is (order, cosine or sine, angle)."""
    values[:] = 0
    turn, multiple = complex(math.cos(offset_rad), math.sin(offset_rad)), 1 + 0j
    for order in range(series.shape[1]):
        for row in range(2):
            if series[row, order] != 0:
                term = series[row, order] * multiple
                for j in range(values.shape[1]):
                    values[row, j] += term.real * grid[order, 0, j] - term.imag * grid[order, 1, j]
        multiple *= turn


@inner
def _prior_density(
    distances: RealArray, nearest: float, farthest: float, log_range: float, distance: float
) -> float:
    """Per unit of ln D; `distances` tabulates it in even steps of that."""
    if not nearest <= distance < farthest:
        return 0.0
    return distances[min(int(math.log(distance / nearest) / log_range * len(distances)), len(distances) - 1)]


@inner
def _average(
    values: RealArray,
    distances: RealArray,
    nearest: float,
    farthest: float,
    deviates: RealArray,
    terms: RealArray,
    out: RealArray,
) -> None:
    """Over the phases in `values`, over both signs of h, and over distance. `terms` is scratch space."""
    best, log_range = -np.inf, math.log(farthest / nearest)
    for j in range(values.shape[1]):
        size = math.sqrt(max(values[1, j], 1e-30))
        matched = values[0, j] / size
        x = min(max(abs(matched), size / farthest), size / nearest)
        values[0, j], values[1, j] = matched, size
        best = max(best, x * (abs(matched) - x / 2))

    prior_draw, deviate = deviates[1], deviates[2]
    prior_draw_density = _prior_density(distances, nearest, farthest, log_range, prior_draw)
    count, total = 0, 0.0
    for j in range(values.shape[1]):
        size = values[1, j]
        for sign in range(2):
            matched = values[0, j] * (1 - 2 * sign)
            peak = min(max(matched, size / farthest), size / nearest)
            if peak * (matched - peak / 2) < best - _NEGLIGIBLE:
                continue
            # The volume of space pulls the peak towards weaker signals.
            centre = max(peak - 3 / max(peak, 3.0), size / farthest) if peak == matched else peak
            width = min(1 / (1 + abs(matched - peak)), size / nearest - size / farthest)
            for draw in range(2):
                x = centre + width * deviate if draw else size / prior_draw
                log_likelihood = x * (matched - x / 2)
                if x <= 0 or log_likelihood < best - 1.5 * _NEGLIGIBLE:
                    continue
                prior = (
                    _prior_density(distances, nearest, farthest, log_range, size / x)
                    if draw
                    else prior_draw_density
                )
                spread = 1 + ((x - centre) / width) ** 2 / 4
                student = 0.375 * x / (width * spread * spread * math.sqrt(spread))
                total += math.exp(log_likelihood - best) * prior / (prior + student)
                terms[count, 0], terms[count, 1], terms[count, 2], terms[count, 3] = (
                    total,
                    2 * j + sign,
                    size / x,
                    log_likelihood,
                )
                count += 1

    out[0] = best + math.log(total / (2 * values.shape[1])) if total > 0 else -np.inf
    if total > 0:
        picked = 0
        while terms[picked, 0] <= deviates[3] * total and picked < count - 1:
            picked += 1
        out[1], out[2], out[3] = terms[picked, 1], terms[picked, 2], terms[picked, 3]
