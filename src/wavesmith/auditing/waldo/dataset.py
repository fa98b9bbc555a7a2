"""The paper's data set: each mode of each run on one warped grid, over the catalog's highest peak."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith.auditing.measures.lagrange import interpolated
from wavesmith.auditing.measures.survey import Survey
from wavesmith.auditing.measures.traces import Trace
from wavesmith.waveform.mismatches import mismatch
from wavesmith.waveform.modes import Mode
from wavesmith.waveform.resampling import even_grid

PAPER_MODES = ((2, 2), (2, 1), (3, 3), (3, 2), (4, 4), (4, 3))
PAPER_SPAN_M = (-1700.0, 100.0)
SAMPLES = 2048
_RATE, _OFFSET_M = 5e-4, 500.0  # the paper's a and b
_ROWS_PER_BATCH = 256


@dataclass(frozen=True, eq=False)
class Dataset:
    """One row for each mode of each run."""

    times: RealArray  # (sample,), in M from the peak
    waveforms: ComplexArray  # (row, sample), over `scale`
    runs: IndexArray  # into the survey's traces
    modes: list[Mode]
    audible: BoolArray  # false for a mode that symmetry makes vanish
    scale: float

    def mismatches(self, first: ComplexArray, second: ComplexArray) -> RealArray:
        """Between rows on this grid, taken on an even one."""
        even = even_grid(self.times[0], self.times[-1])
        batches = [slice(start, start + _ROWS_PER_BATCH) for start in range(0, len(first), _ROWS_PER_BATCH)]
        pairs = (
            [interpolated(self.times, rows[batch], even) for rows in (first, second)] for batch in batches
        )
        return np.concatenate([mismatch(*pair) for pair in pairs])


def warped_grid(start: float, end: float) -> RealArray:
    """`tanh(a (u - start + b))` of an even `u`, rescaled to its ends: the steps shrink towards the merger."""
    warped = np.tanh(_RATE * (np.linspace(0.0, end - start, SAMPLES) + _OFFSET_M))
    return start + (end - start) * (warped - warped[0]) / (warped[-1] - warped[0])


def shared_span(traces: Sequence[Trace]) -> tuple[float, float]:
    """The paper's window, or as much of it as the runs share. A run cut far short is padded instead."""
    reaches = np.minimum([(-trace.times[0], trace.times[-1]) for trace in traces], np.abs(PAPER_SPAN_M))
    before, after = (reach[reach >= 0.6 * np.median(reach)].min(initial=reach.max()) for reach in reaches.T)
    return -float(before), float(after)


def dataset_of(survey: Survey) -> Dataset:
    times = warped_grid(*shared_span(survey.traces))
    rows = [(index, mode) for index, trace in enumerate(survey.traces) for mode in _modes_of(trace)]
    waveforms = np.concatenate([_on_grid(trace, times) for trace in survey.traces])
    runs = np.array([index for index, _ in rows])
    scale = float(np.abs(waveforms[survey.peers[runs]]).max())
    audible = np.array([mode in survey.traces[index].audible for index, mode in rows])
    return Dataset(times, waveforms / scale, runs, [mode for _, mode in rows], audible, scale)


def _modes_of(trace: Trace) -> list[Mode]:
    """The paper's six where they are stored. A collision adds its m = 0 modes."""
    wanted = (*PAPER_MODES, trace.dominant)
    return [mode for mode in trace.peaks if mode in wanted or (mode[1] == 0 and not trace.orbits)]


def _on_grid(trace: Trace, times: RealArray) -> ComplexArray:
    own = trace.sample_times
    rows = np.array([trace.run.modes[mode] for mode in _modes_of(trace)], np.complex64)
    return interpolated(own, rows, np.clip(times, own[0], own[-1])) * ((times >= own[0]) & (times <= own[-1]))
