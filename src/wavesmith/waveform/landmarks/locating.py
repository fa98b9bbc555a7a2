"""Where each run peaks, where its junk ends and where it is heard: one rule, for the audit and the build.

What must vary smoothly from run to run is settled for the runs together: which of several bursts is the
merger, and whether its peak is a crest or the centre of a Gaussian.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith.waveform.landmarks.junk import junk_burst, may_hold_start, settled_inspiral
from wavesmith.waveform.landmarks.merger import (
    crest_time,
    envelope_of,
    falling_part,
    gaussian_fit,
    locate_merger,
    same_burst,
)
from wavesmith.waveform.modes import Mode, Quantity, circularity, partner, partner_series, stored_or_implied
from wavesmith.waveform.resampling import STEP_M, even_grid

_AUDIBLE, _UNHEARD_POWER = 0.01, 5e-4  # shares of the peak, and of the power at each end
_QUIET = 0.03  # of the peak: a run that opens or ends below it is taken to be silent beyond
_ROTATING = 0.9
_INSPIRAL_ENDS_M = -100.0
_FAINTEST_INSPIRAL = {"strain": 1e-2, "psi4": 2e-4}  # of the peak
_MEMORY_STEP = 0.2  # of the peak: a strain that ends this high has no peak of its own
_GAUSSIAN_REACH_M, _GAUSSIAN_STRAYS_M, _GAUSSIAN_MISFIT = 250.0, 15.0, 0.1
_FINE_STEP_M = 0.1
_SAME_BURST_M = 30.0  # in retarded time, between two radii


class Radiation(Protocol):
    """What is read of a run here. `catalog.run.Run` explains each."""

    @property
    def times(self) -> RealArray: ...
    @property
    def modes(self) -> Mapping[Mode, ComplexArray]: ...
    @property
    def quantity(self) -> Quantity: ...
    @property
    def dominant_mode(self) -> Mode: ...
    @property
    def light_arrives(self) -> float | None: ...
    @property
    def has_tilted_spins(self) -> bool: ...
    @property
    def metadata(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class Landmarks:
    """Times are in M, on the run's own axis."""

    dominant: Mode
    peak: float
    junk_ends: float
    onset: float  # from here to `fade` the run is heard
    fade: float
    opens_quietly: bool
    ends_quietly: bool
    inspirals: bool  # it turns steadily, and audibly, from its opening to its merger
    rotates: bool  # at the merger
    by_gaussian: bool  # the peak is a Gaussian's centre, and no crest
    by_news: bool  # the strain ends on a memory step, so all this is of its rate of change


def find_landmarks(runs: Sequence[Radiation], dominant: Mode | None = None) -> list[Landmarks]:
    """`runs` hold finite values only. Without `dominant`, each goes by its own."""
    outlines = [_Outline.of(run, dominant or _leading_mode(run), by_news=False) for run in runs]
    inspirals = np.mean([outline.inspirals for outline in outlines]) > 0.5
    steps = [outline.memory_step for outline in outlines]
    by_news = not inspirals and bool(max(steps) > _MEMORY_STEP or np.median(steps) > _QUIET)
    if not inspirals:
        # Among bursts, a run that rises out of silence is one too, however like a chirp it may look.
        outlines = [
            _Outline.of(each.run, each.mode, by_news and each.run.quantity == "strain", may_be_tapered=False)
            if by_news or each.inspirals
            else each
            for each in outlines
        ]
    chosen = same_burst([outline.envelope for outline in outlines])
    mergers = [float(outline.times[index]) for outline, index in zip(outlines, chosen, strict=True)]
    pairs = list(zip(outlines, mergers, strict=True))
    single = not inspirals and np.mean([outline.is_gaussian(near) for outline, near in pairs]) >= 0.8
    return [outline.landmarks(near, bool(single)) for outline, near in pairs]


def silent_runs(runs: Sequence[Radiation]) -> list[bool]:
    """The runs that hold only noise or rounding, as at the null of a fringe, beside others that are heard."""
    heights = np.array([np.abs(run.modes[run.dominant_mode]).max() for run in runs])
    loud = np.quantile(heights, 0.75)

    def is_featureless(run: Radiation) -> bool:
        envelope = envelope_of(np.abs(run.modes[run.dominant_mode]))
        return bool(envelope.max() < 3 * np.median(envelope))

    return [
        bool(height < 1e-9 * loud or (height < _QUIET * loud and is_featureless(run)))
        for run, height in zip(runs, heights, strict=True)
    ]


def landmarks_beside(run: Radiation, twin: Radiation, marks: Landmarks) -> Landmarks:
    """Of the simulation `twin` at another radius: on the same burst, and by the same rule."""
    outline = _Outline.of(run, marks.dominant, marks.by_news, marks.inspirals)
    apart = np.abs(outline.times - marks.peak - (run.light_arrives or 0.0) + (twin.light_arrives or 0.0))
    near = outline.times[np.argmax(outline.envelope * (apart <= max(_SAME_BURST_M, apart.min())))]
    return outline.landmarks(float(near), marks.by_gaussian)


def sampled(run: Radiation, series: ComplexArray, times: RealArray) -> ComplexArray:
    """Rows of `series` at rising `times` of the run's own axis, by a quintic spline. End values hold."""
    span = samples_around(run, times)
    spline = make_interp_spline(
        run.times[span], series[..., span].T, min(5, len(span) - 1), check_finite=False
    )
    return spline(np.clip(times, run.times[span[0]], run.times[span[-1]])).T


def samples_around(run: Radiation, times: RealArray) -> IndexArray:
    """The samples on which `sampled` rests."""
    start, stop = np.searchsorted(run.times, times[[0, -1]])
    span = np.arange(max(min(start, len(run.times) - 1) - 8, 0), min(stop + 8, len(run.times)))
    # Two samples much closer than the rest would make the spline magnify their rounding.
    steps = np.diff(run.times[span], prepend=-np.inf)
    return span[steps > 0.1 * min(float(np.median(steps)), STEP_M)]


def _leading_mode(run: Radiation) -> Mode:
    """The dominant mode, but (2,2) where a tilt or memory has made another mode of l = 2 louder."""
    dominant = run.dominant_mode
    if dominant[0] != 2 or (2, 2) not in run.modes:
        return dominant
    travelled = {mode: np.abs(np.diff(run.modes[mode])).sum() for mode in (dominant, (2, 2))}
    return (2, 2) if travelled[2, 2] > (0.2 if dominant[1] else 1.0) * travelled[dominant] else dominant


def _rows_of(run: Radiation, mode: Mode) -> ComplexArray:
    """The mode, its partner, and what a tilt moves from them into m - 1: together they do not beat."""
    rows = [stored_or_implied(run.modes, each) for each in (mode, partner(mode))]
    below = (mode[0], abs(mode[1]) - 1)
    if below[1] > 0 and below in run.modes and partner(below) in run.modes:
        rows.append((run.modes[below] - partner_series(below, run.modes[partner(below)])) / np.sqrt(2))
    elif below[1] > 0 and below in run.modes and run.has_tilted_spins:
        rows.append(np.sqrt(2) * run.modes[below])  # without its partner, what the tilt moved cannot be told
    return np.array(rows)


@dataclass(frozen=True, eq=False)
class _Outline:
    """A run after its junk, in whole M."""

    run: Radiation
    mode: Mode
    by_news: bool
    times: RealArray
    series: ComplexArray
    envelope: RealArray
    inspirals: bool

    @classmethod
    def of(cls, run: Radiation, mode: Mode, by_news: bool, may_be_tapered: bool = True) -> _Outline:
        times = even_grid(run.times[0], run.times[-1], 1.0)
        rows = np.array([np.interp(times, run.times, row) for row in _rows_of(run, mode)])
        rows = np.gradient(rows, axis=1) if by_news else rows
        amplitude, series = np.linalg.norm(rows, axis=0), rows[0]
        envelope, merger = envelope_of(amplitude), locate_merger(times, series, run.light_arrives).time

        junk_ends = times[junk_burst(times, amplitude, envelope, run.light_arrives)[1]]
        early = (times >= (run.light_arrives or -np.inf)) & (times < merger + _INSPIRAL_ENDS_M)
        faintest = _FAINTEST_INSPIRAL[run.quantity] * envelope.max()
        inspirals = _inspirals(
            times[early] - merger, series[early], junk_ends - merger, faintest, may_be_tapered
        )
        if inspirals:
            holds_start = may_hold_start(times, run.light_arrives)
            junk_ends = merger + settled_inspiral(
                times[early] - merger, series[early], holds_start, junk_ends - merger
            )
        junk_ends = max(junk_ends, run.metadata.get("relaxation_time", -np.inf))
        # What passes for junk is all that there is, unless a merger follows it.
        kept = times >= (junk_ends if junk_ends < merger - 10 else -np.inf)
        return cls(run, mode, by_news, times[kept], series[kept], envelope_of(amplitude[kept]), inspirals)

    @property
    def memory_step(self) -> float:
        """The level, over the peak, at which a strain comes to rest; 0 where it still rings."""
        end = self.series[-40:]
        rests = self.run.quantity == "strain" and abs(end.mean()) > 0.8 * np.abs(end).mean()
        return float(abs(end.mean()) / np.abs(self.series).max()) if rests else 0.0

    def is_gaussian(self, near: float) -> bool:
        """Whether one bell around `near` describes the whole run."""
        centre, height, width = gaussian_fit(self.times, self.envelope, near)
        missed = self.envelope - height * np.exp(-(((self.times - centre) / width) ** 2))
        fits = missed @ missed <= _GAUSSIAN_MISFIT * self.envelope @ self.envelope
        return bool(fits and abs(centre - near) < _GAUSSIAN_STRAYS_M)

    def landmarks(self, near: float, by_gaussian: bool) -> Landmarks:
        times, level = self.times, self.envelope / (self.envelope.max() or 1.0)
        rotates = abs(circularity(self.series[np.abs(times - near) < 50])) > _ROTATING
        before = np.cumsum(level**2) / (level @ level or 1.0)
        heard = times[(level > _AUDIBLE) | (np.abs(before - 0.5) < 0.5 - _UNHEARD_POWER) | (times == near)]
        reach_m = min(max(near - heard[0], heard[-1] - near) + 20, _GAUSSIAN_REACH_M)
        peak = self._centre(near, reach_m) if by_gaussian else self._crest(near, rotates)
        return Landmarks(
            dominant=self.mode,
            peak=float(np.clip(peak, times[0], times[-1])),
            junk_ends=float(times[0] if times[0] >= self.run.times[0] + 1 else self.run.times[0]),
            onset=float(heard[0]),
            fade=float(heard[-1]),
            opens_quietly=bool(level[0] < _QUIET),
            ends_quietly=bool(level[-1] < _QUIET),
            inspirals=self.inspirals,
            rotates=rotates,
            by_gaussian=by_gaussian,
            by_news=self.by_news,
        )

    def _around(self, near: float, reach_m: float, step_m: float) -> tuple[RealArray, ComplexArray]:
        times = even_grid(max(near - reach_m, self.times[0]), min(near + reach_m, self.times[-1]), step_m)
        rows = sampled(self.run, _rows_of(self.run, self.mode), times)
        return times, np.gradient(rows, axis=1) if self.by_news else rows

    def _centre(self, near: float, reach_m: float) -> float:
        # The modulus of a real mode has cusps, and on a coarse grid they make its centre jitter.
        times, rows = self._around(near, reach_m, _FINE_STEP_M)
        centre = gaussian_fit(times, np.linalg.norm(rows, axis=0), near)[0]
        return centre if abs(centre - near) < 3 * _GAUSSIAN_STRAYS_M else near

    def _crest(self, near: float, rotates: bool) -> float:
        times, rows = self._around(near, 120.0, STEP_M)
        if not rotates:
            rows = np.array([falling_part(part) for row in rows for part in (row, row.conj())])
        return crest_time(times, np.linalg.norm(rows, axis=0) + 1e-300, near)


def _inspirals(
    times: RealArray, series: ComplexArray, junk_ends: float, faintest: float, may_be_tapered: bool
) -> bool:
    """Whether a run turns steadily until its merger at 0, and is either under way when it opens or chirps.

    A first passage, or a remnant that rings before it collapses, turns too, but rises out of silence.
    """
    # Junk or a taper may hide the orbit at first.
    later = slice(max(min(len(series) // 2, 200), int(np.searchsorted(times, junk_ends))), None)
    if len(series[later]) < 20 or np.abs(series[-40:]).mean() < 5 * faintest:
        return False
    turns, to_go = series[later][4:] * series[later][:-4].conj(), -times[later][4:]
    rates = np.angle(turns) * np.sign(turns.imag.sum()) * (np.abs(series[later][4:]) > faintest)
    if np.mean(rates > 0) < 0.85:
        return False
    # An inspiral's psi4 grows about inversely with the time to go, and its strain more slowly.
    opening = np.flatnonzero(times >= max(junk_ends, min(times[0] + 30, times[later][0])))[:10]
    reach = np.abs(series * times)
    if reach[opening].mean() > 0.2 * np.quantile(reach[later], 0.8):
        return True
    if not may_be_tapered or np.abs(series[-40:]).mean() < 0.3 * np.abs(series[later]).max():
        return False
    rates = np.log(np.maximum(gaussian_filter1d(rates, 10.0), 1e-6))
    exponent, offset = np.polyfit(np.log(to_go), rates, 1)  # -3/8 for a quasi-circular orbit
    scatter = np.std(rates - exponent * np.log(to_go) - offset)
    return bool(len(rates) > 150 and -0.7 < exponent < -0.15 and scatter < 0.15)
