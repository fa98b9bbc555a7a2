"""The runs of one audit, and what is usual among them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from wavesmith._util.arrays import BoolArray, RealArray
from wavesmith._util.robust import usual
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import CheckResult
from wavesmith.auditing.measures.binaries import coordinates
from wavesmith.auditing.measures.neighbourhood import Neighbourhood, in_unit_range
from wavesmith.auditing.measures.traces import Trace, trace_at
from wavesmith.catalog.run import Run, bridged
from wavesmith.waveform.landmarks.locating import find_landmarks
from wavesmith.waveform.modes import Mode


@dataclass(frozen=True, eq=False)
class Survey:
    """The traces of one audit. `peers` marks those that say what is normal, `judged` those on trial."""

    traces: tuple[Trace, ...]
    peers: BoolArray
    judged: BoolArray
    results: Mapping[str, CheckResult] = field(default_factory=dict)  # of the checks made so far

    def on_trial(self) -> Iterator[tuple[int, Trace]]:
        return ((int(index), self.traces[index]) for index in np.flatnonzero(self.judged))

    def without(self, unusable: ArrayLike) -> Survey:
        kept = np.flatnonzero(np.logical_not(unusable))
        return Survey(tuple(self.traces[index] for index in kept), self.peers[kept], self.judged[kept])

    def by_remnant(self, check: Callable[[Survey], CheckResult]) -> CheckResult:
        """Runs that leave a star are no peers of those that collapse."""
        stars = np.array([trace.rings_on for trace in self.traces])
        parts = (self.without(stars), self.without(~stars))
        return sum((check(part) for part in parts if part.judged.any()), CheckResult())

    def scores_in(self, result: CheckResult) -> RealArray:
        return np.array([result.scores.get(trace.name, 0.0) for trace in self.traces])

    def usual(self, measure: Callable[[Trace], float]) -> float:
        """The peers' upper quartile of a measure, which may be NaN for some. NaN where too few have it."""
        values = np.array([measure(self.traces[index]) for index in np.flatnonzero(self.peers)], float)
        return float(usual(values))

    def normal(self, sizes: RealArray) -> RealArray:
        """For each run, the larger of the peers' upper quartile and of what its neighbours share."""
        return np.maximum(usual(sizes, self.peers), self.neighbourhood.shared(sizes))

    @cached_property
    def points(self) -> RealArray:
        return points_of([trace.run for trace in self.traces])

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        return Neighbourhood.among(self.points, self.peers)

    def noise_floor(self, mode: Mode) -> float:
        """Where the peers' ringdowns end, in absolute terms; 0 where they do not ring down."""
        decayed = [each.times[-1] > 90 and each.final_level < limits.FLOOR_REACHED for each in self.traces]
        peers = compress(self.traces, self.peers & decayed)
        levels = [
            trace.noise_level(mode) if trace.outlasts_ringdown else trace.floor(mode)
            for trace in peers
            if mode in trace.modes
        ]
        return float(np.median(levels)) if levels else 0.0

    def leeway(self, trace: Trace) -> float:
        """How much more a run's shape may stray, at least 1.

        Where colliding stars interfere, a faint run is the small difference of large parts, and its shape
        changes quickly. A catalog with such fringes holds more shapes throughout. Inspirals have none.
        """
        if trace.orbits:
            return 1.0
        faintness = limits.FAINT_RUN * self._range_of_peaks[1] / trace.height
        return max(limits.FRINGE_LEEWAY if self.has_fringes else 1.0, faintness**2)

    @cached_property
    def has_fringes(self) -> bool:
        """Whether these are collisions whose loudness swings widely."""
        faint, loud = self._range_of_peaks
        collisions = np.mean([trace.orbits for trace in self.traces]) < 0.5
        return bool(collisions and faint < limits.FRINGE_CONTRAST * loud)

    @cached_property
    def _range_of_peaks(self) -> RealArray:
        peaks = np.array([trace.height for trace in self.traces])[self.peers]
        return np.quantile(peaks, [0.15, 0.85]) if peaks.size else np.zeros(2)

    @cached_property
    def pairs(self) -> list[Mode]:
        return sorted({mode for _, trace in self.on_trial() for mode in trace.audible})


def points_of(runs: Sequence[Run]) -> RealArray:
    """(run, parameter): those that all runs have and that vary, each from 0 to 1."""
    each = [coordinates(run) for run in runs]
    names = [name for name in each[0] if all(name in values for values in each)]
    points = np.array([[values[name] for name in names] for values in each], float)
    if "mass_ratio" in names:
        # A waveform changes most near equal masses.
        column = names.index("mass_ratio")
        points[:, column] = np.log(np.maximum(points[:, column], 1e-9))
    points = points[:, np.isfinite(points).all(axis=0)]
    varies = np.ptp(points, axis=0) > limits.CONSTANT_PARAMETER * np.abs(points).max(axis=0)
    return in_unit_range(points[:, varies])


def survey_of(
    judged: Sequence[Run], reference: Sequence[Run] | None = None, bridge: Callable[[Run], Run] = bridged
) -> Survey:
    """The runs are one another's peers, unless a reference is given."""
    stored = [*judged, *(reference or ())]
    runs = [bridge(run) for run in stored]
    on_trial = np.arange(len(runs)) < len(judged)
    peers = on_trial if reference is None else ~on_trial
    marks = find_landmarks(runs)
    return Survey(tuple(map(trace_at, runs, marks, stored, strict=True)), peers, on_trial)
