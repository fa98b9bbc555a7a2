"""Where junk radiation ends. Times are in M, on an even grid.

Junk leaves the source when the evolution starts: it begins at a retarded time t - r near 0, and dies away
over tens to a few hundred M. A burst that begins at any other time is physics, however early in the data.
"""

import numpy as np
from scipy.ndimage import binary_opening, gaussian_filter1d

from wavesmith._util.arrays import ComplexArray, RealArray

_LASTS_AT_MOST_M = 400.0
_PEAKS_WITHIN_M = 70.0
_BEGINS_WITHIN_M = 35.0  # light is slowed on its way out
# Without a radius, t = 0 may as well be the peak of a real burst, which then begins well before it.
_UNSTATED_BEGINS_M, _UNSTATED_PEAKS_M = (-10.0, 25.0), (5.0, 60.0)
_FARTHEST_RADIUS_M = 250.0  # data in retarded time start at -r
_STRAYS_APART_M = 60.0
_SHORTEST_STRAY_M = 5.0  # noise strays for less
_SETTLED_FOR_M = 30.0
_LEAST_STRAY = 0.01  # of the amplitude, or of the frequency


def may_hold_start(times: RealArray, light_arrives: float | None) -> bool:
    return light_arrives is not None or times[0] >= -_FARTHEST_RADIUS_M


def junk_burst(
    times: RealArray, amplitude: RealArray, envelope: RealArray, light_arrives: float | None
) -> tuple[int, int]:
    """The samples at which a burst of junk peaks and has died down; (0, 0) where there is none.

    `light_arrives` is the t at which t - r = 0. Where no radius says, it may be the axis's own zero.
    """
    start = light_arrives or 0.0
    reach = int(np.searchsorted(times, start + _PEAKS_WITHIN_M))
    if not 1 < reach < len(times) or not may_hold_start(times, light_arrives):
        return 0, 0
    # The signal itself may be rising by the end of the reach.
    falling = np.flatnonzero(envelope[1:reach] < envelope[: reach - 1])
    if not falling.size:
        return 0, 0
    peak = int(falling[envelope[falling].argmax()])
    begins = times[np.argmax(amplitude > 0.1 * amplitude[: peak + 10].max())] - start
    if light_arrives is None:
        is_junk = (
            _UNSTATED_BEGINS_M[0] <= begins <= _UNSTATED_BEGINS_M[1]
            and (times[0] > -1 or times[peak] >= _UNSTATED_PEAKS_M[0])
            and times[peak] <= _UNSTATED_PEAKS_M[1]
        )
    else:
        is_junk = begins <= _BEGINS_WITHIN_M
    after = envelope[peak : max(int(np.searchsorted(times, start + _LASTS_AT_MOST_M)), peak + 1)]
    risen = np.flatnonzero((after > 3 * np.minimum.accumulate(after)) & (after > 0.02 * envelope.max()))
    dip = after[: risen[0]] if risen.size else after
    if not is_junk or dip.min() > 0.5 * envelope[peak]:
        return 0, 0
    quiet = max(min(2 * dip.min(), 0.5 * envelope[peak]), min(1e-3 * envelope.max(), 0.1 * envelope[peak]))
    return peak, peak + int(np.argmax(dip <= quiet))


def settled_inspiral(times: RealArray, series: ComplexArray, holds_start: bool, burst_ends: float) -> float:
    """When an inspiral has shed the junk or the taper that opens it. The peak is at 0; `times` end before it.

    Amplitude and frequency are near power laws in the time to merger. Each sample is predicted from those
    that follow it, so that junk spoils no later prediction. The opening lasts while samples stray from that
    by more than the later inspiral does. A stray that follows a settled stretch is left alone. So is
    all of an eccentric orbit, whose periastrons stray too, unless the data may hold the evolution's start.
    """
    step = times[1] - times[0]
    opens = int(np.argmax(np.abs(series) > 0.05 * np.quantile(np.abs(series), 0.3)))
    late = times > 0.6 * times[opens]
    if late.sum() * step < 30:  # too short for a course: only a burst of junk shows
        return max(float(times[opens]), burst_ends)
    frequency = np.abs(np.gradient(np.unwrap(np.angle(series)), times))
    strays, residuals = np.zeros(len(times), bool), []
    for values in (np.abs(series), frequency):
        logarithm = gaussian_filter1d(np.log(values + 1e-6 * values.max() + 1e-300), 1 / step, mode="nearest")
        trend = np.polynomial.Polynomial.fit(np.log(-times[late]), logarithm[late], 1)
        residuals.append(logarithm - trend(np.log(-times)))
        # Junk rings quickly. A taper is slow, and can be told only from an orbit that is nearly circular.
        for span_m, degree, smoothest in ((10.0, 2, np.inf), (16.0, 1, np.inf), (100.0, 1, 0.05)):
            missed = _missed_from_later(residuals[-1], round(span_m / step), degree)
            if (usual := missed[late].max()) < smoothest:
                strays |= missed > max(2.5 * usual, _LEAST_STRAY)
            elif not holds_start:
                return float(times[opens])
    strays = binary_opening(strays, np.ones(round(_SHORTEST_STRAY_M / step)))
    moments = times[opens:][(strays & ~late & (times < times[opens] + _LASTS_AT_MOST_M))[opens:]]
    moments = np.append(times[opens], moments)
    ends = moments[np.argmax(np.diff(moments, append=np.inf) > _STRAYS_APART_M)]
    # A burst spoils the predictions before it too, so those samples are compared with the course after it.
    after = (times >= ends) & (times < ends + _LASTS_AT_MOST_M)
    course = np.vander(times, 2) @ np.polyfit(times[after], np.transpose(residuals)[after], 1)
    on_course = (np.abs(np.transpose(residuals) - course) < _LEAST_STRAY).all(axis=1)
    settled = binary_opening(on_course, np.ones(round(_SETTLED_FOR_M / step)))
    return float(times[settled].min(initial=ends))


def _missed_from_later(values: RealArray, span: int, degree: int) -> RealArray:
    """How far each value lies from a polynomial through `span` later ones; 0 near the end."""
    ahead = np.arange(span) + max(span // 8, 2)
    weights = np.zeros(ahead[-1] + 1)
    weights[0], weights[ahead] = -1, np.linalg.pinv(np.vander(ahead, degree + 1))[-1]
    missed = np.zeros(len(values))
    if len(values) >= len(weights):
        missed[: len(values) - len(weights) + 1] = np.abs(np.correlate(values, weights))
    return missed
