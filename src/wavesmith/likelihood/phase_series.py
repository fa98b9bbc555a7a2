"""The compiled sum over modes and detectors, which leaves `<d|h>` and `<h|h>` as Fourier series in the phase.

With `w_n = C_n exp(i m_n a)` as in `extrinsic`, `<d|h> = Re sum_n w_n <d|h_n>`, and
`<h|h> = Re sum_nk (w_n w_k <h_n|h_k> + w_n conj(w_k) <h_n|conj h_k>) / 2`. This holds for any mix of m.
The antenna pattern is `F+ + i Fx = e . T . e`, for a detector's tensor T (Anderson et al., gr-qc/0008066).
"""

import math

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith._util.compiling import compiled, inner


@compiled
def arrival_times(points: RealArray, positions_s: RealArray, reference: int) -> tuple[RealArray, RealArray]:
    """At each detector, (waveform, point, detector), and at the geocentre; in seconds from the trigger."""
    waveforms, count, _ = points.shape
    arrivals, geocentre = np.empty((waveforms, count, len(positions_s))), np.empty((waveforms, count))
    for w in range(waveforms):
        for p in range(count):
            z, azimuth = points[w, p, 1], points[w, p, 2]
            sin_polar = math.sqrt(max(1 - z * z, 0.0))
            x, y = sin_polar * math.cos(azimuth), sin_polar * math.sin(azimuth)
            for d in range(len(positions_s)):
                arrivals[w, p, d] = -positions_s[d, 0] * x - positions_s[d, 1] * y - positions_s[d, 2] * z
            geocentre[w, p] = points[w, p, 0] - arrivals[w, p, reference]
            for d in range(len(positions_s)):
                arrivals[w, p, d] += geocentre[w, p]
    return arrivals, geocentre


@compiled
def phase_series(
    with_data: ComplexArray,
    with_itself: ComplexArray,
    points: RealArray,
    wanted: BoolArray,
    orders: IndexArray,
    harmonics: RealArray,
    tensors: RealArray,
) -> ComplexArray:
    """`extrinsic` gives the shapes."""
    modes, highest = len(orders), 0
    for order in orders:
        highest = max(highest, abs(order))
    series = np.zeros((len(wanted), wanted.shape[1], 2, 2 * highest + 1), np.complex128)
    emitted, weights = np.empty(modes, np.complex128), np.empty(modes, np.complex128)
    for w in range(len(wanted)):
        for p in range(wanted.shape[1]):
            if not wanted[w, p]:
                continue
            cos_polar, azimuth, psi = points[w, p, 1], points[w, p, 2], points[w, p, 4]
            cos_azimuth, sin_azimuth = math.cos(azimuth), math.sin(azimuth)
            turn = complex(math.cos(psi), -math.sin(psi))
            x = turn * complex(-sin_azimuth, cos_polar * cos_azimuth)
            y = turn * complex(cos_azimuth, cos_polar * sin_azimuth)
            z = turn * complex(0.0, -math.sqrt(1 - cos_polar**2))
            _emission(harmonics, points[w, p, 3], emitted)
            for d in range(len(tensors)):
                pattern = tensors[d, 0, 0] * x * x + tensors[d, 1, 1] * y * y + tensors[d, 2, 2] * z * z
                pattern += 2 * (
                    tensors[d, 0, 1] * x * y + tensors[d, 0, 2] * x * z + tensors[d, 1, 2] * y * z
                )
                for n in range(modes):
                    weight = complex(pattern.real * emitted[n].real, pattern.imag * emitted[n].imag)
                    weights[n] = weight
                    series[w, p, 0, abs(orders[n])] += _folded(orders[n], weight * with_data[w, p, d, n])
                    for k in range(n + 1):
                        other = weights[k] * (0.5 if k == n else 1.0)
                        total, gap = orders[k] + orders[n], orders[k] - orders[n]
                        series[w, p, 1, abs(total)] += _folded(
                            total, other * weight * with_itself[w, d, k, n, 0]
                        )
                        series[w, p, 1, abs(gap)] += _folded(
                            gap, other * weight.conjugate() * with_itself[w, d, k, n, 1]
                        )
    return series


@inner
def _emission(harmonics: RealArray, cos_inclination: float, emitted: ComplexArray) -> None:
    """`Y + Y'` as the real part, and `Y - Y'` as the imaginary part, of each mode."""
    step = complex(cos_inclination, math.sqrt(1 - cos_inclination**2))
    for n in range(len(emitted)):
        turn, own, partner = 1 + 0j, 0.0, 0.0
        for k in range(harmonics.shape[3]):
            own += harmonics[n, 0, 0, k] * turn.real + harmonics[n, 0, 1, k] * turn.imag
            partner += harmonics[n, 1, 0, k] * turn.real + harmonics[n, 1, 1, k] * turn.imag
            turn *= step
        emitted[n] = complex(own + partner, own - partner)


@inner
def _folded(order: int, term: complex) -> complex:
    """Only the real part counts, so a term of negative order joins that of positive order, conjugated."""
    return term if order >= 0 else term.conjugate()
