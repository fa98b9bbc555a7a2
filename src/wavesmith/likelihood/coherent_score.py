"""Where to put each waveform's extrinsic points, so that a dozen of them estimate its marginal likelihood.

Arrival times are drawn from the waveform's own SNR series, and paired with points on the sky and a grid of
polarisations. Each candidate gets a cheap score from the dominant order alone: with `rho = |<d|h>| / sigma`
and `sigma^2 = <h|h>`, the mean of `I0(rho x) exp(-x^2 / 2)` over the distance's prior, where `x = sigma / D`
(Olsen et al., arXiv:2201.02252; Roulet et al., arXiv:2404.02435). A few candidates are picked by that score
and weighted by its inverse, so the score's errors cost variance and leave no bias.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith._util.compiling import compiled, inner
from wavesmith.detector.geometry import NetworkFrame
from wavesmith.detector.network import TIME_REACH_S
from wavesmith.likelihood.extrinsic import DistancePrior
from wavesmith.likelihood.overlaps.interpolation import spline_cell
from wavesmith.likelihood.overlaps.relative_binning import DISTANCE_UNIT_MPC, OverlapSeries

_POLARISATIONS = 8
_SOFTENING = 0.8  # of the scores' logarithms, which leave out the weaker orders
_EVEN_TIMES = 0.03  # the part of the times that ignores the series
_LOG_SIGMA_STEP = 0.1


class SkyPoints(NamedTuple):
    delays_s: RealArray  # (point, detector), behind the geocentre
    patterns: ComplexArray  # (point, detector), `F+ + i Fx` at a polarisation of 0
    weights: RealArray  # the prior over the density that they were drawn from


class Picks(NamedTuple):
    """Each is (waveform, pick). The sum of L times the weights estimates the mean of L over the prior."""

    sky: IndexArray
    arrival_s: RealArray  # at the reference detector
    psi: RealArray
    log_weights: RealArray


@dataclass(frozen=True, eq=False)
class CoherentScore:
    table: RealArray  # ln of the mean, less rho^2 / 2: rho, ln sigma
    rho_step: float
    least_log_sigma: float

    @classmethod
    def of(cls, distance: DistancePrior, snr: float) -> CoherentScore:
        rho_step, (nearest, farthest) = max(0.5, snr / 100), distance.span
        rho = np.arange(0, 1.5 * snr + 5, rho_step)[:, None]
        log_sigma = np.arange(math.log(nearest / 10), math.log(farthest * rho.max()), _LOG_SIGMA_STEP)
        x = rho.T + rho_step / 2
        beyond = 1 - distance.cdf(np.exp(log_sigma) / (rho + rho_step))
        kernel = np.exp(-((rho - x) ** 2) / 2) / np.sqrt(1 + 2 * np.pi * rho * x)
        table = np.log(kernel @ np.maximum(np.diff(beyond, axis=0, prepend=0), 1e-12) + 1e-300)
        return cls(table, rho_step, float(log_sigma[0]) - math.log(DISTANCE_UNIT_MPC))

    def picks(
        self,
        series: OverlapSeries,
        order: int,
        free_phase: bool,
        frame: NetworkFrame,
        times_s: tuple[float, float],
        sky: SkyPoints,
        counts: tuple[int, int],
        random: np.random.Generator,
    ) -> Picks:
        """`order` is the dominant one's index, and `counts` are of the candidates and of the picks."""
        with_data, own = series.with_data[order], slice(2 * order, 2 * order + 2)
        products = series.with_itself[:, :, own, own, 1] / 2
        norms = np.stack([products[..., 0, 0].real, products[..., 1, 1].real, products[..., 0, 1].imag], -1)
        first, last = (round((each - series.start_s) / series.step_s) for each in times_s)
        reaches = np.ceil(frame.light_times_s / series.step_s).astype(np.int64)
        score = (self.table, self.rho_step, self.least_log_sigma)
        cumulative = _time_distributions(with_data, norms, reaches, first, last + 1, *score)
        behind = (sky.delays_s - sky.delays_s[:, [frame.reference]]) / series.step_s
        # In steps from the series' start: where the prior on the geocentre's time lies, for each sky point.
        allowed = (
            sky.delays_s[:, [frame.reference]] + np.array([-TIME_REACH_S, TIME_REACH_S]) - series.start_s
        )
        deviates = random.random((len(with_data), 4))
        points, positions, psi, weights = _picks(
            *(with_data, norms, cumulative, first, free_phase),
            *(behind, allowed / series.step_s, sky.patterns, sky.weights, *counts, deviates, *score),
        )
        with np.errstate(divide="ignore"):
            log_weights = np.log(weights * series.step_s / (2 * TIME_REACH_S))
        return Picks(points.astype(int), series.start_s + positions * series.step_s, psi, log_weights)


@inner
def _log_score(rho_squared: float, norm: float, table: RealArray, rho_step: float, least: float) -> float:
    row = min(math.sqrt(rho_squared) / rho_step, len(table) - 1.001)
    column = min(max((0.5 * math.log(norm) - least) / _LOG_SIGMA_STEP, 0.0), table.shape[1] - 1.001)
    i, j = int(row), int(column)
    lower = table[i, j] + (column - j) * (table[i, j + 1] - table[i, j])
    upper = table[i + 1, j] + (column - j) * (table[i + 1, j + 1] - table[i + 1, j])
    return _SOFTENING * (rho_squared / 2 + lower + (row - i) * (upper - lower))


@compiled
def _time_distributions(
    with_data: ComplexArray,
    norms: RealArray,
    reaches: IndexArray,
    first: int,
    stop: int,
    table: RealArray,
    rho_step: float,
    least: float,
) -> RealArray:
    """Cumulative over the reference detector's steps. The others count with their best within reach."""
    waveforms, _, detectors, size = with_data.shape
    cumulative, squared = np.zeros((waveforms, stop - first + 1)), np.empty(size - 2)
    for w in range(waveforms):
        total, norm = cumulative[w, 1:], 1e-30
        for d in range(detectors):
            own = norms[w, d, 0] + norms[w, d, 1] + 1e-30
            squared[:] = 0
            for part in range(2):
                row = with_data[w, part, d]
                for j in range(size - 2):
                    value = row[j] + np.float32(4) * row[j + 1] + row[j + 2]
                    squared[j] += (value.real**2 + value.imag**2) / (36 * own)
            for j in range(first, stop):
                best = 0.0
                for k in range(max(j - reaches[d], 0), min(j + reaches[d] + 1, size - 2)):
                    best = max(best, squared[k])
                total[j - first] += max(best - 3.0, 0.0) if reaches[d] else best  # noise gives that much
            norm += 0.2 * own  # a typical antenna pattern, squared
        top, gathered = -np.inf, 0.0
        for j in range(len(total)):
            total[j] = _log_score(total[j], norm, table, rho_step, least)
            top = max(top, total[j])
        for j in range(len(total)):
            gathered += math.exp(total[j] - top)
            total[j] = gathered
        for j in range(len(total)):
            total[j] = (1 - _EVEN_TIMES) * total[j] / gathered + _EVEN_TIMES * (j + 1) / len(total)
    return cumulative


@compiled
def _picks(
    with_data: ComplexArray,
    norms: RealArray,
    cumulative: RealArray,
    first: int,
    free_phase: bool,
    behind: RealArray,
    allowed: RealArray,
    patterns: ComplexArray,
    sky_weights: RealArray,
    candidates: int,
    count: int,
    deviates: RealArray,
    table: RealArray,
    rho_step: float,
    least: float,
) -> RealArray:
    """(4, waveform, pick): the sky point, the time in steps, the polarisation and the weight."""
    picks = np.zeros((4, len(with_data), count))
    scores, drawn = np.empty((candidates, _POLARISATIONS)), np.empty((candidates, 3))
    step = complex(math.cos(np.pi / _POLARISATIONS), math.sin(np.pi / _POLARISATIONS))
    for w in range(len(with_data)):
        offset, cell, top = int(deviates[w, 0] * len(behind)), 0, -np.inf
        for c in range(candidates):
            level, point = (c + deviates[w, 1]) / candidates, (offset + c) % len(behind)
            while cumulative[w, cell + 1] < level and cell < cumulative.shape[1] - 2:
                cell += 1
            share = cumulative[w, cell + 1] - cumulative[w, cell]
            position = first + cell - 0.5 + (level - cumulative[w, cell]) / share
            twice_psi = (deviates[w, 2] + c * 0.6180339887498949) % 1 * np.pi / _POLARISATIONS
            inside = allowed[point, 0] <= position <= allowed[point, 1]
            drawn[c, 0], drawn[c, 1], drawn[c, 2] = position, twice_psi, inside * sky_weights[point] / share
            # <d|h> = a cos(2 psi) + b sin(2 psi), and <h|h> is the quadratic form aa, ab, bb in those two.
            a, b, aa, ab, bb = 0j, 0j, 0.0, 0.0, 0.0
            for d in range(behind.shape[1]):
                j, (t0, t1, t2, t3) = spline_cell(position + behind[point, d], with_data.shape[3])
                p, x = with_data[w, 0, d], with_data[w, 1, d]
                plus = t0 * p[j] + t1 * p[j + 1] + t2 * p[j + 2] + t3 * p[j + 3]
                cross = 1j * (t0 * x[j] + t1 * x[j + 1] + t2 * x[j + 2] + t3 * x[j + 3])
                f, g = patterns[point, d].real, patterns[point, d].imag
                a += f * plus + g * cross
                b += g * plus - f * cross
                pp, xx, px = norms[w, d, 0], norms[w, d, 1], norms[w, d, 2]
                aa += f * f * pp + g * g * xx + 2 * f * g * px
                bb += g * g * pp + f * f * xx - 2 * f * g * px
                ab += f * g * (pp - xx) + (g * g - f * f) * px
            turn = complex(math.cos(twice_psi), math.sin(twice_psi))
            for k in range(_POLARISATIONS):
                z = a * turn.real + b * turn.imag
                norm = max(aa * turn.real**2 + 2 * ab * turn.real * turn.imag + bb * turn.imag**2, 1e-30)
                rho_squared = (z.real**2 + free_phase * z.imag**2) / norm
                scores[c, k] = _log_score(rho_squared, norm, table, rho_step, least)
                top = max(top, scores[c, k])
                turn *= step
        total = 0.0
        for c in range(candidates):
            for k in range(_POLARISATIONS):
                scores[c, k] = math.exp(max(scores[c, k] - top, -30.0))
                total += scores[c, k] * drawn[c, 2]
        gathered, made = 0.0, 0
        for c in range(candidates):
            for k in range(_POLARISATIONS):
                gathered += scores[c, k] * drawn[c, 2]
                while made < count and gathered > (made + deviates[w, 3]) / count * total:
                    picks[0, w, made], picks[1, w, made] = (offset + c) % len(behind), drawn[c, 0]
                    picks[2, w, made] = (drawn[c, 1] + k * np.pi / _POLARISATIONS) / 2
                    picks[3, w, made] = total / (scores[c, k] * count * scores.size)
                    made += 1
    return picks
