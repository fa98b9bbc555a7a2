"""Against physics: the ringdown is long enough, decays smoothly to the floor, and rings as it should.

These are a black hole's rules. Stars are held to them only where nearly all their peers keep them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.robust import far_tail, rms, usual
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.against_peers.tails import check_tails
from wavesmith.auditing.findings import CheckResult, Curve, Finding
from wavesmith.auditing.measures.amplitude_phase import has_trusted_frame, untilted
from wavesmith.auditing.measures.binaries import number, objects_of
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.modes import Mode, label

_DECAY_M = 12.0  # a typical remnant's, for drawing what was expected

_Ripple = tuple[float, RealArray, RealArray, RealArray]


def check_ringdown(survey: Survey) -> CheckResult:
    usual_end = survey.usual(lambda trace: trace.final_level)
    decayed = np.array([trace.final_level < limits.RUNG_DOWN for trace in survey.traces])[survey.peers]
    all_decay = len(decayed) >= limits.FEWEST_STARS and decayed.mean() >= limits.STARS_THAT_DECAY
    floors = {mode: _usual_floors(survey, mode) for mode in survey.pairs}
    noise = {mode: survey.noise_floor(mode) for mode in {trace.dominant for trace in survey.traces}}
    ripples = [_ripple(trace, noise[trace.dominant]) for trace in survey.traces]
    ripple_limits = _ripple_limits(survey, np.array([ripple[0] for ripple in ripples]))
    all_brief = np.median([trace.fade for trace in survey.traces]) < limits.BRIEF_RINGDOWN_M
    candidates = list(check_tails(survey))
    for index, trace in survey.on_trial():
        objects = objects_of(trace.run)
        if objects != "matter" or usual_end < limits.RUNG_DOWN:
            candidates += _short(trace, objects == "black holes")
        like_a_black_hole = (all_decay, not trace.rings_on)
        if all(like_a_black_hole) if objects == "matter" else any(like_a_black_hole):
            found = [each for mode in trace.audible for each in _plateau(trace, mode, *floors[mode][index])]
            is_brief = all_brief and trace.fade < limits.BRIEF_RINGDOWN_M
            if objects == "black holes" or trace.is_plain_inspiral or is_brief:
                found += _rippled(trace, ripples[index], ripple_limits[index] * survey.leeway(trace))
            # The one run of a catalog that rings on may be the one that left a star.
            candidates += [replace(each, decisive=not trace.rings_on) for each in found]
        if objects == "black holes":
            candidates += _frequency(trace)
    return CheckResult.of(candidates)


def _short(trace: Trace, black_holes: bool) -> Iterator[Finding]:
    end, level = trace.times[-1], trace.final_level
    if end < (limits.SHORT_BLACK_HOLE_M if black_holes else limits.SHORT_STAR_M):
        missing = np.arange(end - 4, end + _DECAY_M * np.log(max(level / 0.005, 2)))
        shown = trace.span(-60, end)
        times = np.concatenate([trace.times[shown][:-5], missing])
        observed = np.interp(times, trace.times, trace.amplitude(trace.dominant), right=np.nan)
        decay = level * trace.height * np.exp(-(times - missing[0]) / _DECAY_M)
        curve = Curve(times, observed, np.where(times >= missing[0], decay, np.nan), logarithmic=True)
        message = f"The run ends {end:.0f} M after the peak, with its amplitude still at {level:.0%} of it."
        score = level / limits.RUNG_DOWN
        yield trace.finding(trace.dominant, "short-ringdown", (end, missing[-1]), score, message, curve)


def _usual_floors(survey: Survey, mode: Mode) -> list[tuple[float, float]]:
    """For each run: the catalog's floor, and its or the neighbours' as a fraction of the peak."""
    levels = np.array([trace.floor(mode) for trace in survey.traces])
    fractions = levels / [trace.peaks[mode] if mode in trace.audible else np.nan for trace in survey.traces]
    normal = np.maximum(usual(fractions, survey.peers), _physical(survey, fractions))
    return [(float(usual(levels, survey.peers)), float(fraction)) for fraction in normal]


def _physical(survey: Survey, sizes: RealArray) -> RealArray:
    """What neighbours share is physics, but for black holes, whose ringdown is known."""
    unknown = [objects_of(trace.run) != "black holes" for trace in survey.traces]
    return survey.neighbourhood.shared(sizes) * unknown


def _plateau(trace: Trace, mode: Mode, usual_level: float, usual_fraction: float) -> Iterator[Finding]:
    level, peak, end = trace.floor(mode), trace.peaks[mode], min(trace.times[-1], 105)
    if trace.is_memory(mode) or not level > limits.STILL_DECAYING * trace.level(mode, end - 45, end - 25):
        return
    if trace.times[-1] > 150 and trace.level(mode, trace.times[-1] - 30, np.inf) < limits.FADES_LATER * level:
        return  # an echo, or a remnant that collapses later
    floor = np.fmax(usual_level, usual_fraction * peak)
    if np.isnan(floor):
        floor = max(limits.LONE_FLOOR * peak, limits.LONE_FLOOR_OF_DOMINANT * trace.height)
    score = level / max(limits.PLATEAU_OVER_FLOOR * floor, limits.LEAST_PLATEAU * peak, _memory(trace))
    shown = trace.span(-40, 150)
    times, amplitude = trace.times[shown], trace.amplitude(mode, shown)
    above = (amplitude >= min(2 * level, amplitude.max())) & (times < 70)
    start = times[np.flatnonzero(above).max(initial=0)]
    decay = np.hypot(np.interp(start, times, amplitude) * np.exp(-(times - start) / _DECAY_M), floor)
    curve = Curve(times, amplitude, np.where(times >= start, decay, np.nan), logarithmic=True)
    what = f"levels off at {level / peak:.1%} of its peak"
    message = f"{label(mode)} {what} instead of decaying to the noise floor."
    yield trace.finding(mode, "asymptotic-ringdown", (start, trace.times[-1]), score, message, curve)


def _memory(trace: Trace) -> float:
    """How much of the offset in (2,0) a tilt or a recoil can put into another mode."""
    if not trace.is_memory((2, 0)) or (2, 0) not in trace.modes:
        return 0.0
    return float(abs(trace.run.modes[2, 0][-1])) * (limits.MEMORY_LEAK if trace.frame is None else 1.0)


def _ripple(trace: Trace, noise: float) -> _Ripple:
    """The relative size of the decay's oscillation; its times, its amplitude, and the smooth decay."""
    span = trace.span(12, 55)
    times, best = trace.times[span], (np.nan, trace.times, trace.times, trace.times)
    if len(times) < 30 or not has_trusted_frame(trace, span):
        return best
    # A true ripple shows whether or not precession is undone; an error in either way does not.
    for series in (trace.symmetric(trace.dominant, span), untilted(trace, trace.dominant, span)):
        amplitude = np.abs(series) + 1e-30
        weight = amplitude / np.hypot(amplitude, max(20 * noise, 0.02 * trace.height))
        smooth = np.column_stack([np.ones_like(times), times, np.exp(-times / 8)])
        decay = smooth @ np.linalg.lstsq(smooth * weight[:, None], np.log(amplitude) * weight)[0]
        residual = (np.log(amplitude) - decay) * weight
        size = np.sqrt(2) * rms(residual)
        swings = np.count_nonzero(np.diff(np.sign(residual[np.abs(residual) > 0.3 * size])))
        if not size > best[0]:
            size = size if swings >= limits.FEWEST_SWINGS else min(size, 0.9 * limits.LEAST_RIPPLE)
            best = (size, times, amplitude, np.exp(decay))
    return best


def _ripple_limits(survey: Survey, sizes: RealArray) -> RealArray:
    """Each run's largest healthy ripple. Precession that cannot be undone ripples the decay too."""
    undone = np.array([trace.is_undone for trace in survey.traces])
    # Spins in the plane make +m and -m ring unequally, which no frame undoes.
    precessing = any(trace.precesses for trace in survey.traces)
    least = limits.LEAST_PRECESSING_RIPPLE if precessing else limits.LEAST_RIPPLE
    normal = np.nan_to_num(usual(sizes, survey.peers & undone), nan=limits.LONE_RIPPLE)
    limit = max(least, limits.RIPPLE_OVER_USUAL * normal)
    tail = limits.RIPPLE_OVER_TAIL * far_tail(sizes[survey.peers & ~undone & np.isfinite(sizes)], np.inf)
    shared = limits.RIPPLE_OVER_NEIGHBOURS * _physical(survey, sizes)
    return np.maximum(np.where(undone, limit, max(limit, tail)), shared)


def _rippled(trace: Trace, ripple: _Ripple, allowed: float) -> Iterator[Finding]:
    size, times, amplitude, decay = ripple
    if np.isnan(size):
        return
    message = f"The decay of {label(trace.dominant)} oscillates by {size:.0%} where it should be smooth."
    curve = Curve(times, amplitude, decay, logarithmic=True)
    yield trace.finding(trace.dominant, "rippled-ringdown", times[[0, -1]], size / allowed, message, curve)


def _frequency(trace: Trace) -> Iterator[Finding]:
    mass, spin = number(trace.run, "remnant_mass"), number(trace.run, "remnant_spin")
    span = trace.span(25, 50)
    if not mass or spin is None or abs(spin) >= 1 or trace.times[-1] < 50 or trace.dominant[0] != 2:
        return
    series = untilted(trace, trace.dominant, span)
    rates = -np.angle(series[1:] * series[:-1].conj())
    measured = float(np.median(rates))
    masses = {mass, mass / (number(trace.run, "adm_mass") or 1.0)}
    m = abs(trace.dominant[1])
    # A tilted remnant rings in every m, and an orbit against its spin in -m.
    aligned = trace.is_aligned
    orders = (m if spin > limits.PROGRADE_SPIN and trace.orbits else -m, m) if aligned else (-2, 2)
    bounds = [_ringing_rate(order, abs(spin)) / each for order in orders for each in masses]
    expected = float(np.clip(measured, min(bounds), max(bounds)))
    message = (
        f"{label(trace.dominant)} rings at M omega = {measured:.3f}, where a remnant of mass {mass:.3g} "
        f"and spin {spin:.3g} rings at {expected:.3f}."
    )
    curve = Curve(trace.times[span][1:], rates, np.full(len(rates), expected), "frequency, M omega")
    tilted = limits.KERR_UNDONE if trace.is_undone else limits.KERR_TILTED
    score = abs(measured / expected - 1) / (limits.KERR_ALIGNED if aligned else tilted)
    if has_trusted_frame(trace, span):
        yield trace.finding(trace.dominant, "ringdown-frequency", (25, 50), score, message, curve)


def _ringing_rate(m: int, spin: float) -> float:
    """`M_f omega` of Kerr's fundamental (2, m) mode."""
    import lal
    import lalsimulation

    frequencies = lal.CreateCOMPLEX16Vector(1)
    lalsimulation.SimIMREOBGenerateQNMFreqV2FromFinalPrec(frequencies, 0.5, 0.5, 1.0, spin, 2, m, 1)
    return abs(float(frequencies.data[0].real)) * lal.MTSUN_SI
