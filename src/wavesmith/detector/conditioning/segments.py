"""Cutting the analysed segment, and the stretches beside it, out of one detector's strain."""

from dataclasses import dataclass, replace

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray, spans_of
from wavesmith._util.errors import InputError
from wavesmith.detector.files.strain import Strain
from wavesmith.detector.network import Hole
from wavesmith.waveform.resampling import ramp, tukey

_PSD_REACH_S = 32.0  # to either side of the segment
_SHORTEST_SILENCE_S = 0.05
_SILENT = 1e-6  # of the usual power: zeros that were filtered or resampled are no longer exact
_GAP_RAMP_S = 0.05
_GAP_INPAINTED_S = 0.75  # from each end of a gap; the whitening filter does not carry the rest out of it


@dataclass(frozen=True)
class Segment:
    """Where the analysed stretch lies around the trigger, and how long each ramp of its window is."""

    duration_s: float
    after_trigger_s: float
    roll_off_s: float

    @property
    def before_trigger_s(self) -> float:
        return self.duration_s - self.after_trigger_s

    def window(self, rate_hz: float) -> RealArray:
        return tukey(round(self.duration_s * rate_hz), 2 * self.roll_off_s / self.duration_s)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """One detector's strain in the segment and within reach of it. It is NaN wherever there are no data."""

    detector: str
    samples: RealArray
    rate_hz: float
    start_s: float  # of the segment's first sample, from the trigger
    segment: Segment
    inside: slice
    noise_free: bool = False

    @classmethod
    def of(cls, name: str, strain: Strain, trigger_gps: float, segment: Segment, beside: bool) -> Excerpt:
        """`beside` takes the stretches for a PSD too."""
        size = round(segment.duration_s * strain.rate_hz)
        if abs(size - segment.duration_s * strain.rate_hz) > 1e-3:
            raise InputError(
                f"{name}: {segment.duration_s:g} s is not a whole number of samples. Change --duration."
            )
        reach = int(max(_PSD_REACH_S, 4 * segment.duration_s) * strain.rate_hz) if beside else 0
        first = round((trigger_gps - strain.start_gps - segment.before_trigger_s) * strain.rate_hz) - reach
        samples = np.full(size + 2 * reach, np.nan)
        held = strain.samples[max(first, 0) : max(first + len(samples), 0)]
        samples[max(-first, 0) :][: len(held)] = np.where(np.isfinite(held), held, np.nan)
        start_s = (strain.start_gps - trigger_gps) + first / strain.rate_hz + reach / strain.rate_hz
        return cls(name, samples, strain.rate_hz, start_s, segment, slice(reach, reach + size))

    def without_silences(self) -> Excerpt:
        """With NaN where the strain stands still, as it does where a gap was filled with zeros."""
        length = max(round(_SHORTEST_SILENCE_S * self.rate_hz), 2)
        changes = np.diff(self.samples, prepend=np.nan) ** 2
        if not (known := np.isfinite(changes)).any():
            return self
        usual = np.quantile(changes[known][::7], 0.9)
        silent = np.zeros(len(changes), bool)
        for start, stop in spans_of(changes <= _SILENT * usual, length):
            silent[start - 1 : stop] = True
        return replace(self, samples=np.where(silent, np.nan, self.samples))

    @property
    def gaps_s(self) -> list[tuple[float, float]]:
        """In the segment, from the trigger."""
        spans = spans_of(np.isnan(self.samples[self.inside]))
        return [(self.start_s + at / self.rate_hz, self.start_s + end / self.rate_hz) for at, end in spans]

    @property
    def window(self) -> RealArray:
        """The segment's own, closed round every gap."""
        window, missing = self.segment.window(self.rate_hz), np.isnan(self.samples[self.inside])
        if missing.any():
            gaps, at = np.flatnonzero(missing), np.arange(len(window))
            later = np.searchsorted(gaps, at)
            distance = np.abs(gaps[np.clip([later - 1, later], 0, len(gaps) - 1)] - at).min(axis=0)
            window *= ramp(distance / (_GAP_RAMP_S * self.rate_hz))
        return window

    @property
    def holes(self) -> list[Hole]:
        """What must be inpainted, so that the steep ramps round the gaps leave no trace."""
        first_s, last_s = -self.segment.before_trigger_s, self.segment.after_trigger_s
        holes = []
        for start_s, end_s in self.gaps_s:
            opening, closing = start_s - _GAP_RAMP_S, end_s + _GAP_RAMP_S
            ends = [(opening, start_s + _GAP_INPAINTED_S)] if start_s > first_s + 0.01 else []
            ends += [(end_s - _GAP_INPAINTED_S, closing)] if end_s < last_s - 0.01 else []
            if len(ends) == 2 and ends[0][1] >= ends[1][0]:
                ends = [(opening, closing)]
            holes += [Hole(self.detector, max(begin, opening), min(end, closing)) for begin, end in ends]
        return holes

    def spectrum(self, frequencies_hz: RealArray) -> ComplexArray:
        """`FFT(w d) / rate`, in 1/Hz. w is 1 over the signal, so neither data nor PSD is rescaled for it."""
        bins = np.round(frequencies_hz * self.segment.duration_s).astype(int)
        spectrum = np.fft.rfft(np.nan_to_num(self.samples[self.inside]) * self.window)[bins] / self.rate_hz
        return spectrum * np.exp(-2j * np.pi * frequencies_hz * self.start_s)

    def stretches_beside(self, shortest_s: float) -> list[RealArray]:
        """Outside the segment, so that the signal has no part in them, and without gaps."""
        sound = np.isfinite(self.samples)
        sound[self.inside] = False
        return [self.samples[start:stop] for start, stop in spans_of(sound, shortest_s * self.rate_hz)]
