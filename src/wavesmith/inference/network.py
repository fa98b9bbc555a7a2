"""Conditioned data from a network of detectors."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.errors import InputError


@dataclass(frozen=True, eq=False)
class Network:
    """One row for each detector, one column for each frequency in the band.

    `strain` is in 1/Hz, with `trigger_gps` as its zero of time. `psd` is infinite where a bin is unusable.
    """

    detectors: tuple[str, ...]
    trigger_gps: float
    duration_s: float
    frequencies_hz: RealArray
    strain: ComplexArray
    psd: RealArray
    synthetic: bool = False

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

    def above(self, f_min_hz: float) -> "Network":
        kept = self.frequencies_hz >= f_min_hz
        if kept.sum() < 16:
            raise InputError(
                f"The model is trusted only above {f_min_hz:g} Hz here. Raise --mass or --f-max."
            )
        return replace(
            self, frequencies_hz=self.frequencies_hz[kept], strain=self.strain[:, kept], psd=self.psd[:, kept]
        )
