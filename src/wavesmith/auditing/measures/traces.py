"""Runs as the checks see them: aligned on the peak, free of junk, on one grid."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.robust import rms
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import Curve, Finding
from wavesmith.auditing.measures.binaries import may_precess, objects_of
from wavesmith.auditing.measures.lagrange import interpolated
from wavesmith.catalog.run import Run, is_number
from wavesmith.waveform.frames.coprecessing import Frame, coprecessing, find_frame, halves
from wavesmith.waveform.landmarks.locating import Landmarks
from wavesmith.waveform.landmarks.merger import crest_time, falling_part
from wavesmith.waveform.modes import Mode, partner
from wavesmith.waveform.resampling import even_grid


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """`times` are whole M from the peak. `run` has had its non-finite values bridged."""

    run: Run
    marks: Landmarks
    times: RealArray  # (time,)
    modes: dict[Mode, ComplexArray]  # (time,) each: r h / M, or r M psi4
    stored: Run  # as it was read

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def dominant(self) -> Mode:
        return self.marks.dominant

    @property
    def height(self) -> float:
        """The dominant mode's peak amplitude."""
        return self.peaks[self.dominant]

    @property
    def extent(self) -> RealArray:
        return self.times[[0, -1]]

    @property
    def fade(self) -> float:
        return self.marks.fade - self.marks.peak

    @property
    def sample_times(self) -> RealArray:
        """Of the run's own samples, in M from the peak."""
        return self.run.times - self.marks.peak

    @cached_property
    def peaks(self) -> dict[Mode, float]:
        """The peak amplitude of each pair of modes, which m >= 0 names where it is stored."""
        merger = self.span(-40, 60)
        pairs = [mode for mode in self.modes if mode[1] >= 0 or partner(mode) not in self.modes]
        return {mode: float(self.amplitude(mode, merger).max(initial=0.0)) for mode in pairs}

    @cached_property
    def audible(self) -> list[Mode]:
        """The pairs that neither vanish by symmetry nor drown in their own noise."""
        return [mode for mode in self.peaks if mode == self.dominant or self._is_heard(mode)]

    @cached_property
    def frame(self) -> Frame | None:
        """The orbital plane's tilt, where the stored modes measure one."""
        return find_frame(self.modes, self.audible, self.span(-90, 40))

    def span(self, start: float, end: float) -> slice:
        return slice(int(np.searchsorted(self.times, start)), int(np.searchsorted(self.times, end, "right")))

    def amplitude(self, mode: Mode, span: slice = slice(None)) -> RealArray:
        """The root mean square over a pair, in which most of the beat of precession cancels."""
        first, second = self.modes[mode][span], self.modes.get(partner(mode), self.modes[mode])[span]
        return np.hypot(np.abs(first), np.abs(second)) / np.sqrt(2)

    def with_memory(self, mode: Mode) -> ComplexArray:
        """A mode as it is stored. In `modes`, an m = 0 strain is replaced by its rate of change."""
        if (mode[1] and not self.marks.by_news) or self.run.quantity != "strain":
            return self.modes[mode]
        return interpolated(self.sample_times, self.run.modes[mode].astype(np.complex64), self.times)

    def largest_tilt(self, start: float, end: float) -> float:
        return float(np.abs(self.frame.tilt[self.span(start, end)]).max(initial=0.0)) if self.frame else 0.0

    def level(self, mode: Mode, start: float, end: float) -> float:
        """The root mean square of a pair in a span of time; NaN where the run has none of it."""
        amplitude = self.amplitude(mode, self.span(start, end)) if mode in self.modes else np.empty(0)
        return rms(amplitude) if amplitude.size else np.nan

    def floor(self, mode: Mode) -> float:
        """What is left of a mode 95 M after the peak, beyond its own decay. NaN if the run is short."""
        end = min(self.times[-1], 105)
        if end < 70:
            return np.nan
        early, middle, late = (self.level(mode, end - ago - 20, end - ago) for ago in (50, 25, 0))
        return float(np.sqrt(np.maximum(late**2 - (middle * min(middle / (early + 1e-30), 0.25)) ** 2, 0.0)))

    @property
    def final_level(self) -> float:
        """Where the dominant mode ends, as a fraction of its peak."""
        return self.level(self.dominant, self.times[-1] - 8, np.inf) / self.height

    @property
    def rings_on(self) -> bool:
        """Whether the remnant stays loud as a star does, and is not known to be a black hole."""
        loud = self.level(self.dominant, 50, 80) > limits.RINGS_ON_ABOVE * self.height
        return loud and objects_of(self.run) != "black holes"

    @cached_property
    def outlasts_ringdown(self) -> bool:
        """Whether what is left 90 M after the peak is still signal, and so says nothing of the noise."""
        loud = self.level(self.dominant, 70, 110) > limits.FLOOR_REACHED * self.height
        return loud and objects_of(self.run) != "black holes"

    def symmetric(self, mode: Mode, span: slice) -> ComplexArray:
        """A pair's symmetric half, as a series whose phase falls even where the mode is real."""
        rotates = self.marks.rotates and mode[1] != 0
        series = halves(self.modes, mode, span if rotates else slice(None))[0]
        series = series.conj() if mode[1] < 0 else series
        return series if rotates else falling_part(series)[span]

    @cached_property
    def orbits(self) -> bool:
        """Whether the dominant mode turns steadily well before the merger, as in an inspiral."""
        return self.marks.inspirals and (self.marks.rotates or self.frame is not None)

    @cached_property
    def is_plain_inspiral(self) -> bool:
        """Whether the amplitude grows steadily up to the merger, or only precession may keep it from that."""
        if self.precesses or not self.marks.inspirals:
            heard = self.level(self.dominant, -150, -80) > limits.INSPIRAL_HEARD_ABOVE * self.height
            return self.precesses and heard
        rising = uniform_filter1d(self.amplitude(self.dominant, self.span(-np.inf, -20)), 15, mode="nearest")
        lowest = np.quantile(rising / np.maximum.accumulate(rising + 1e-30), 0.1)
        return bool(lowest > 1 - limits.PLAIN_INSPIRAL_SWING)

    @cached_property
    def asymmetries(self) -> dict[Mode, float]:
        """For each audible mode that is stored with its partner: the fraction that breaks mirror symmetry."""
        span = self.span(-np.inf, 50)
        paired = [mode for mode in self.audible if mode[1] > 0 and partner(mode) in self.modes]
        return {
            mode: rms(halves(self.modes, mode, span)[1]) / (rms(self.amplitude(mode, span)) + 1e-30)
            for mode in paired
        }

    @cached_property
    def is_aligned(self) -> bool:
        """Whether the orbit is known to keep to the x-y plane: an (l,l-1) pair would show any tilt."""
        if self.frame is not None:
            return False
        witnesses = [fraction for mode, fraction in self.asymmetries.items() if mode[1] == mode[0] - 1]
        precesses = may_precess(self.run)
        falls_in = self.level(self.dominant, -150, -80) < limits.INSPIRAL_HEARD_ABOVE * self.height
        mirrored = min(witnesses, default=1.0) < limits.PRECESSING_ASYMMETRY
        return precesses is False or mirrored or (precesses is None and falls_in)

    @cached_property
    def precesses(self) -> bool:
        """Whether its modes or its spins show a tilt. Where neither can tell, it is not aligned either."""
        is_lopsided = max(self.asymmetries.values(), default=0.0) > limits.PRECESSING_ASYMMETRY
        return not self.is_aligned and bool(self.frame or is_lopsided or may_precess(self.run))

    @property
    def is_undone(self) -> bool:
        """Whether precession is absent or can be taken out. In psi4 the tilt's rate leaves some behind."""
        return self.is_aligned or (self.frame is not None and self.run.quantity == "strain")

    def is_memory(self, mode: Mode) -> bool:
        """In an orbit, the strain's m = 0 modes are memory, which codes keep or lose as they see fit."""
        return mode[1] == 0 and self.run.quantity == "strain" and self.orbits

    def finding(
        self,
        mode: Mode | None,
        kind: str,
        span_m: tuple[float, float] | RealArray,
        score: float,
        message: str,
        curve: Curve | None = None,
    ) -> Finding:
        """With no curve of its own, a finding shows the mode's amplitude."""
        if curve is None and score >= 1:
            curve = Curve(self.times, self.amplitude(mode or self.dominant))
        start, end = map(float, span_m)
        return Finding(self.name, mode, kind, start, end, float(score), message, curve)

    def noise_level(self, mode: Mode) -> float:
        """The numerical noise: what a smooth wave cannot explain, or the quietest stretch if that is less."""
        series = self.modes[mode]
        quietest = np.sqrt(uniform_filter1d(np.abs(series) ** 2, 30).clip(0).min())
        return float(min(quietest, np.median(np.abs(np.diff(series, 6))) / 3))

    def _is_heard(self, mode: Mode) -> bool:
        """The background is the level long after the merger, or long before it if that is lower."""
        background = np.nan_to_num([self.level(mode, 70, 110), self.level(mode, -np.inf, -70)]).min()
        if self.outlasts_ringdown:
            background = min(background, self.noise_level(mode))
        least = max(limits.VANISHES_BELOW * self.height, limits.AUDIBLE_OVER_NOISE * background)
        return bool(self.peaks[mode] > least)


def is_traceable(run: Run) -> bool:
    """Whether there is enough of a signal to look for a merger in."""
    if len(run.times) < limits.FEWEST_SAMPLES or run.times[-1] - run.times[0] < limits.SHORTEST_RUN_M:
        return False
    return any((is_number(h) & (np.abs(h) > limits.SILENT_BELOW)).any() for h in run.modes.values())


def trace_at(run: Run, marks: Landmarks, stored: Run) -> Trace:
    times = even_grid(marks.junk_ends - marks.peak, run.times[-1] - marks.peak, 1.0)
    rows = interpolated(run.times, np.array(list(run.modes.values()), np.complex64), times + marks.peak)
    # The rate of change of an m = 0 strain leaves its memory behind.
    modes = {
        mode: np.gradient(row) if run.quantity == "strain" and (mode[1] == 0 or marks.by_news) else row
        for mode, row in zip(run.modes, rows, strict=True)
    }
    return _recentred(Trace(run, marks, times, modes, stored))


def _recentred(trace: Trace) -> Trace:
    """A large tilt moves power into modes that are not stored, and so the peak of those that are."""
    span, frame = trace.span(-40, 25), trace.frame
    times = trace.times[span]
    if not (frame and trace.dominant == (2, 2) and len(times) >= 60 and frame.trusted[span].all()):
        return trace
    stored = np.linalg.norm([trace.amplitude((2, m), span) for m in (2, 1) if (2, m) in trace.modes], axis=0)
    whole = np.abs(coprecessing(2, halves(trace.modes, (2, 2), span)[0], frame.tilt[span]))
    shift = round(crest_time(times, whole, 0.0, 40) - crest_time(times, stored, 0.0, 40))
    if not 0 < abs(shift) <= limits.LARGEST_RECENTRING_M:
        return trace
    marks = replace(trace.marks, peak=trace.marks.peak + shift)
    return replace(trace, marks=marks, times=trace.times - shift)
