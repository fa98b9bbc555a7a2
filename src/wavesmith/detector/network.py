"""Conditioned data from a network of detectors.

Each detector's inner product is `<a|b> = (4 / T) Re sum_f conj(a) b / S`, with T the segment's duration and S
the one-sided PSD (Allen et al., gr-qc/0509116).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith._util.errors import InputError

TIME_REACH_S = 0.1  # the peak is sought this far to either side of the trigger


def weighted_quantile(values: RealArray, weights: RealArray, share: float) -> float:
    """Of rising `values`."""
    gathered = np.cumsum(weights)
    return float(np.interp(share * gathered[-1], gathered, values))


@dataclass(frozen=True)
class Hole:
    """A stretch of one detector's data that was inpainted. Times are from the trigger."""

    detector: str
    start_s: float
    end_s: float
    transient_snr: float | None = None  # None at a gap

    def overlaps(self, start_s: float, end_s: float) -> bool:
        return self.start_s <= end_s and start_s <= self.end_s


@dataclass(frozen=True, eq=False)
class Network:
    detectors: tuple[str, ...]
    trigger_gps: float
    duration_s: float
    frequencies_hz: RealArray  # (frequency,), in steps of 1 / duration_s
    strain: ComplexArray  # (detector, frequency), in 1/Hz, with `trigger_gps` as its zero of time
    psd: RealArray  # likewise; infinite where a bin is unusable
    synthetic: bool = False
    after_trigger_s: float = 2.0  # where the segment ends
    holes: tuple[Hole, ...] = ()
    remarks: tuple[str, ...] = ()  # on what was done to the data

    @cached_property
    def whitener(self) -> RealArray:
        """With it, the noise-weighted inner product is the real part of a plain one."""
        return np.sqrt(4 / (self.duration_s * self.psd))

    @cached_property
    def whitened(self) -> ComplexArray:
        return self.strain * self.whitener

    @property
    def band_hz(self) -> tuple[float, float]:
        return float(self.frequencies_hz[0]), float(self.frequencies_hz[-1])

    @property
    def bins(self) -> IndexArray:
        """Where the band lies in a transform of the whole segment."""
        return np.round(self.frequencies_hz * self.duration_s).astype(int)

    def times_s(self, count: int) -> RealArray:
        """From the trigger, of an inverse transform with `count` samples. They wrap round."""
        times = np.arange(count) * (self.duration_s / count)
        return np.where(times > self.after_trigger_s, times - self.duration_s, times)

    def sensitivity_quantile_hz(self, share: float) -> float:
        """Below it an inspiral, whose power falls as f^(-7/3), has `share` of its SNR squared."""
        density = self.frequencies_hz ** (-7 / 3) * (self.whitener**2).sum(axis=0)
        return weighted_quantile(self.frequencies_hz, density, share)

    def above(self, f_min_hz: float) -> Network:
        first = int(np.searchsorted(self.frequencies_hz, f_min_hz))
        if len(self.frequencies_hz) - first < 16:
            raise InputError(
                f"The model is trusted only above {f_min_hz:g} Hz here. Raise --mass or --f-max."
            )
        return self.within(slice(first, None))

    def within(self, columns: slice) -> Network:
        return replace(
            self,
            frequencies_hz=self.frequencies_hz[columns],
            strain=self.strain[:, columns],
            psd=self.psd[:, columns],
        )

    def only(self, row: int) -> Network:
        one = slice(row, row + 1)
        return replace(self, detectors=self.detectors[one], strain=self.strain[one], psd=self.psd[one])

    def unwhitened(self, whitened: ComplexArray) -> ComplexArray:
        """As strain; zero in the unusable bins."""
        return whitened / np.where(self.whitener > 0, self.whitener, np.inf)
