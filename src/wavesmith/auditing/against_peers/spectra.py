"""Against the other runs: power at a frequency that a run's neighbours in parameter space never reach.

Noise, a step or a ripple spreads power away from the frequencies of the signal. Where the signal is itself
fast or sharp, no rule of smoothness tells the two apart, but the neighbours' spectra do. Bursts move from
run to run, so each moment of a run is compared with the most that a neighbour has at any time.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from wavesmith._util.arrays import RealArray
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import CheckResult, Finding
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.modes import Mode, label

_WIDTH_M, _STRIDE_M = 48, 8
_TAPER = np.kaiser(_WIDTH_M, 9.0)  # leaks under 1e-3 of a tone


def check_spectra(survey: Survey) -> CheckResult:
    """For the runs that the checks so far have passed, since those name a fault better."""
    flagged = {finding.run for result in survey.results.values() for finding in result.findings}
    judged = survey.judged & [each.name not in flagged and _is_suited(each) for each in survey.traces]
    survey = replace(survey, judged=judged)
    return CheckResult.of(finding for mode in survey.pairs for finding in _in_mode(survey, mode))


def _is_suited(trace: Trace) -> bool:
    """Precession has side bands of its own, and a plain inspiral that rings down has sharper checks."""
    return not trace.precesses and (trace.outlasts_ringdown or not trace.is_plain_inspiral)


def _in_mode(survey: Survey, mode: Mode) -> Iterator[Finding]:
    survey = survey.without([not _is_measurable(trace, mode) for trace in survey.traces])
    if survey.peers.sum() < limits.FEWEST_SHAPE_PEERS:
        return
    last = max(trace.fade for trace in survey.traces)
    measured = [_spectrogram(trace, mode, last) for trace in survey.traces]
    # A neighbour's pitch may differ by one bin, 0.13 / M.
    reached = maximum_filter1d([rows.max(axis=0) for _, rows in measured], 3, mode="wrap")
    allowed = limits.STRAY_OVER_PEERS * survey.normal(reached)
    for index, trace in survey.on_trial():
        times, rows = measured[index]
        stray = np.sqrt(np.maximum(rows**2 - allowed[index] ** 2, 0).sum(axis=1))
        sizes = stray / np.maximum(np.linalg.norm(rows, axis=1), limits.STRAY_FLOOR)
        when, size = times[sizes.argmax()], sizes.max()
        what = f"{size:.1%} of the amplitude of {label(mode)} near {when:.0f} M"
        message = f"{what} lies at frequencies that the runs with nearby parameters never reach."
        span = (when - _WIDTH_M / 3, when + _WIDTH_M / 3)
        # The one run with a new tone may be the one with new physics.
        yield replace(
            trace.finding(mode, "stray-power", span, size / limits.LEAST_STRAY, message), decisive=False
        )


def _is_measurable(trace: Trace, mode: Mode) -> bool:
    return (
        mode in trace.audible
        and not trace.is_memory(mode)
        and len(trace.times) >= limits.JUNK_SETTLES_M + _WIDTH_M
    )


def _spectrogram(trace: Trace, mode: Mode, last_m: float) -> tuple[RealArray, RealArray]:
    """The windows' centres, and amplitudes over the mode's peak as (window, frequency)."""
    start = trace.times[0] + limits.JUNK_SETTLES_M
    span = trace.span(start, max(last_m + _WIDTH_M / 2, start + _WIDTH_M))
    series = trace.modes[mode][span] / trace.peaks[mode]
    windows = sliding_window_view(series, _WIDTH_M)[::_STRIDE_M]
    rows = np.abs(np.fft.fft(windows * _TAPER)) / np.sqrt(_WIDTH_M * (_TAPER**2).sum())
    return start + _WIDTH_M / 2 + _STRIDE_M * np.arange(len(rows)), rows
