"""Against physics: mirror symmetry where there is no precession, and modes that keep to themselves."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter1d

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.robust import rms, stretch_around, usual
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import CheckResult, Curve, Finding
from wavesmith.auditing.measures.binaries import may_precess
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.frames.coprecessing import halves
from wavesmith.waveform.modes import Mode, label, partner, partner_series

_AVERAGED_RAD = 3.5  # of orbital phase: a Gaussian this wide leaves 0.2% of what turns once an orbit


def check_symmetry(survey: Survey) -> CheckResult:
    modulations = [_modulations(trace) for trace in survey.traces]
    candidates: list[Finding] = []
    for mode in survey.pairs:
        usual_asymmetry = survey.usual(partial(_asymmetry_if_aligned, mode=mode))
        usual_swing = usual(np.array([each.get(mode, [np.nan])[0] for each in modulations]), survey.peers)
        for index, trace in survey.on_trial():
            if _should_mirror(trace, mode, usual_asymmetry):
                candidates.append(_mirror(trace, mode, usual_asymmetry))
            if modulations[index].keys() >= {mode, trace.dominant} and mode != trace.dominant:
                candidates += _leak(trace, mode, modulations[index], float(usual_swing))
    leaks = np.array([_leak_from_22(trace) for trace in survey.traces]).reshape(-1, 2)
    usual_leak = float(usual(leaks[:, 0], survey.peers))
    for index, trace in survey.on_trial():
        if (2, 1) not in modulations[index] and np.isfinite(leaks[index, 0] + usual_leak):
            candidates.append(_tilted_leak(trace, leaks[index, 0], leaks[index, 1], usual_leak))
    return CheckResult.of(candidates)


def _should_mirror(trace: Trace, mode: Mode, usual_asymmetry: float) -> bool:
    """Precession breaks the symmetry of every (l,l-1) pair, and a fault that of one pair alone."""
    precesses = may_precess(trace.run)
    if precesses or mode not in trace.asymmetries:
        return False
    others = {other: fraction for other, fraction in trace.asymmetries.items() if other != mode}
    if precesses is False and max(others.values(), default=0.0) < limits.LEAST_ASYMMETRY:
        return bool(others) or np.isfinite(usual_asymmetry)
    witnessed = any(other[1] == other[0] - 1 for other in others)
    return witnessed and max(others.values()) < limits.CLEAN_ASYMMETRY


def _tilt_leak(trace: Trace, mode: Mode) -> float:
    """Spins that count as aligned can still tilt a little of (l,l) into (l,l-1)."""
    return limits.ALIGNED_LEAK * trace.peaks.get((mode[0], mode[1] + 1), 0.0)


def _odd_part(trace: Trace, mode: Mode) -> RealArray:
    return uniform_filter1d(np.abs(halves(trace.modes, mode, trace.span(-np.inf, 80))[1]), 7)


def _asymmetry_if_aligned(trace: Trace, mode: Mode) -> float:
    aligned = mode in trace.asymmetries and trace.is_aligned
    return float(_odd_part(trace, mode).max()) if aligned else np.nan


def _mirror(trace: Trace, mode: Mode, usual_asymmetry: float) -> Finding:
    span = trace.span(-np.inf, 80)
    local = uniform_filter1d(trace.amplitude(mode, span), 15) + limits.ASYMMETRY_FLOOR * trace.peaks[mode]
    noise = np.nan_to_num(usual_asymmetry, nan=limits.LONE_LEAK * trace.height)
    odd = _odd_part(trace, mode)
    least = max(limits.LEAK_OVER_USUAL * noise, _tilt_leak(trace, mode))
    scores = odd / np.maximum(limits.LEAST_ASYMMETRY * local, least)
    worst = int(scores.argmax())
    times = trace.times[span]
    stretch = times[stretch_around(scores > 0.4 * scores[worst], worst)]
    message = (
        f"{label(mode)} and {label(partner(mode))} differ by {2 * odd[worst] / trace.peaks[mode]:.0%} of "
        "their peak, though without precession they should be mirror images."
    )
    image = partner_series(mode, trace.modes[partner(mode)][span])
    curve = Curve(times, trace.modes[mode][span].real, image.real, "real part")
    return trace.finding(mode, "mirror-asymmetry", (stretch[0], stretch[-1]), scores[worst], message, curve)


def _modulations(trace: Trace) -> dict[Mode, tuple[float, float]]:
    """For each mode of an inspiral that does not precess: its steady swing about its trend, and its size."""
    span = trace.span(-np.inf, limits.INSPIRAL_ENDS_M)
    if trace.frame is not None:
        aligned = trace.largest_tilt(-np.inf, limits.INSPIRAL_ENDS_M) < limits.SLIGHT_TILT
    else:
        aligned = trace.is_aligned
    if not (aligned and trace.orbits and trace.dominant[1]):
        return {}
    orbit_rad = _orbital_phase(trace, span)
    if abs(orbit_rad[-1] - orbit_rad[0]) < 2 * np.pi * limits.FEWEST_ORBITS:
        return {}
    rotating = [mode for mode in trace.audible if mode[1] != 0]
    series, trends = _unwound(trace, rotating, span, orbit_rad)
    swings = np.quantile(np.abs(series - trends), 0.6, axis=1)
    return {mode: (swings[row], rms(trends[row])) for row, mode in enumerate(rotating) if swings[row] > 0}


def _orbital_phase(trace: Trace, span: slice) -> RealArray:
    return np.unwrap(np.angle(trace.symmetric(trace.dominant, span).astype(complex))) / abs(trace.dominant[1])


def _unwound(
    trace: Trace, modes: list[Mode], span: slice, orbit_rad: RealArray
) -> tuple[ComplexArray, ComplexArray]:
    """The modes in the frame that turns with the orbit, where they should vary slowly, and their trends."""
    series = [trace.symmetric(mode, span) * np.exp(-1j * abs(mode[1]) * orbit_rad) for mode in modes]
    unwound = uniform_filter1d(np.array(series), 9, mode="nearest")
    position = np.log(-trace.times[span])
    basis = np.linalg.qr(np.vander(position - position.mean(), 5))[0]
    return unwound, unwound @ basis @ basis.T


def _leak(
    trace: Trace, mode: Mode, modulations: dict[Mode, tuple[float, float]], usual_swing: float
) -> Iterator[Finding]:
    swing, size = modulations[mode]
    # Eccentricity modulates every mode, the dominant one too.
    eccentric = limits.ECCENTRIC_MODULATION * mode[0] * np.divide(*modulations[trace.dominant])
    noise = np.nan_to_num(usual_swing, nan=limits.LONE_LEAK * trace.height)
    tilted = 0.0 if partner(mode) in trace.modes else _tilt_leak(trace, mode)
    least = max(limits.LEAST_MODULATION, eccentric) * size
    score = swing / max(least, limits.LEAK_OVER_USUAL * noise, tilted)
    span, curve = trace.span(-np.inf, limits.INSPIRAL_ENDS_M), None
    if score >= 1:
        series, trend = _unwound(trace, [mode], span, _orbital_phase(trace, span))
        curve = Curve(trace.times[span], np.abs(series[0]), np.abs(trend[0]))
    message = (
        f"{label(mode)} is modulated by {swing / size:.0%} through the inspiral of a run that does not "
        f"precess, as when another mode leaks into it because the centre of mass drifts."
    )
    kind = "dephased-inspiral" if (mode[0], abs(mode[1])) == (2, 1) else "mode-leakage"
    yield trace.finding(mode, kind, (trace.times[0], limits.INSPIRAL_ENDS_M), score, message, curve)


def _leak_from_22(trace: Trace) -> tuple[float, float]:
    """How much of (2,2) lies in the symmetric half of (2,1), and the size of (2,1), both over (2,2).

    A tilt moves (2,2) into the other half alone. So even where the run precesses, the symmetric half turns
    at odd multiples of the orbital phase only, and these average out against (2,2) within two orbits.
    """
    span = trace.span(-np.inf, limits.INSPIRAL_ENDS_M)
    if not (trace.orbits and trace.dominant == (2, 2) and (2, 1) in trace.audible and (2, -1) in trace.modes):
        return np.nan, np.nan
    top, below = (halves(trace.modes, mode, span)[0] for mode in ((2, 2), (2, 1)))
    orbit_rad = np.maximum.accumulate(-np.unwrap(np.angle(top)) / 2)
    centres = np.arange(orbit_rad[0] + 2 * _AVERAGED_RAD, orbit_rad[-1] - 2 * _AVERAGED_RAD, _AVERAGED_RAD)
    if len(centres) < 2:
        return np.nan, np.nan
    bells = np.exp(-0.5 * ((orbit_rad - centres[:, None]) / _AVERAGED_RAD) ** 2) * np.gradient(orbit_rad)
    leaks = np.abs(bells @ (below * top.conj())) / (bells @ np.abs(top) ** 2)
    return float(np.median(leaks)), rms(trace.amplitude((2, 1), span)) / rms(top)


def _tilted_leak(trace: Trace, leak: float, size: float, usual_leak: float) -> Finding:
    message = (
        f"(2,1) holds a copy of (2,2), at {leak / size:.0%} of its own size, that precession cannot put "
        "there, as when the centre of mass drifts."
    )
    score = leak / max(limits.LEAST_MODULATION * size, limits.LEAK_OVER_USUAL * usual_leak)
    span = (trace.times[0], limits.INSPIRAL_ENDS_M)
    return trace.finding((2, 1), "dephased-inspiral", span, score, message)
