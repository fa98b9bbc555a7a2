"""GWOSC's data-quality and hardware-injection masks, as it has written them since O1.

Each mask holds one integer a second, and a bit is set where all is well. A stretch in which it is not set
is a `Flag`. Missing data, a critical fault and an injected transient veto the strain, which becomes NaN.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np

from wavesmith._util.arrays import RealArray, spans_of
from wavesmith._util.inputs.hdf5 import native, open_hdf5, read_real
from wavesmith._util.inputs.limits import MOST_DETECTOR_SAMPLES

# In the order of the bits. HDF5 files name theirs, and frames do not.
QUALITY_BITS = ("DATA", "CBC_CAT1", "CBC_CAT2", "CBC_CAT3", "BURST_CAT1", "BURST_CAT2", "BURST_CAT3")
INJECTION_BITS = ("NO_CBC_HW_INJ", "NO_BURST_HW_INJ", "NO_DETCHAR_HW_INJ", "NO_CW_HW_INJ", "NO_STOCH_HW_INJ")

_VETOES = {
    "DATA": "has no data",
    "CBC_CAT1": "fails the data-quality test CBC_CAT1 (a critical fault)",
    "NO_CBC_HW_INJ": "holds a hardware injection of a binary",
    "NO_BURST_HW_INJ": "holds a hardware injection of a burst",
    "NO_DETCHAR_HW_INJ": "holds a hardware injection for detector characterisation",
}
# Injected pulsars are faint lines that are nearly always on, so NO_CW_HW_INJ is in neither table.
_CAUTIONS = {
    **{name: f"fails the data-quality test {name}" for name in QUALITY_BITS[2:]},
    "NO_STOCH_HW_INJ": "holds a hardware injection of a stochastic background",
}
_HDF5_MASKS = {
    "quality/simple/DQmask": ("quality/simple/DQShortnames", QUALITY_BITS),
    "quality/injections/Injmask": ("quality/injections/InjShortnames", INJECTION_BITS),
}
_REMARKED_S = 32  # vetoes this near the trigger may touch the segment or the PSD
_NEAR_TRIGGER_S = 2


@dataclass(frozen=True, order=True)
class Flag:
    start_gps: float
    end_gps: float
    bit: str

    @property
    def vetoes(self) -> bool:
        return self.bit in _VETOES

    def touches(self, start_gps: float, end_gps: float) -> bool:
        return self.start_gps < end_gps and self.end_gps > start_gps

    def __str__(self) -> str:
        return f"{(_VETOES | _CAUTIONS)[self.bit]} from GPS {self.start_gps:.0f} to {self.end_gps:.0f}"


def flags_of(masks: Iterable[tuple[RealArray, Sequence[str]]], start_gps: float) -> tuple[Flag, ...]:
    """From masks that begin at `start_gps`, each with the names of its bits."""
    failing = {
        name: (np.nan_to_num(mask).astype(np.int64) >> bit) & 1 == 0
        for mask, names in masks
        for bit, name in enumerate(names)
        if name in _VETOES | _CAUTIONS
    }
    flags = []
    for name, fails in failing.items():
        # Without data no bit is set, which is no sign of an injection.
        own = fails & ~failing["DATA"] if name != "DATA" and "DATA" in failing else fails
        flags += [Flag(start_gps + start, start_gps + stop, name) for start, stop in spans_of(own)]
    return tuple(sorted(flags))


def merged_flags(flags: Iterable[Flag]) -> tuple[Flag, ...]:
    """One flag for each unbroken stretch, where several files describe it."""
    joined: list[Flag] = []
    for flag in sorted(flags, key=lambda flag: (flag.bit, flag.start_gps)):
        if joined and joined[-1].bit == flag.bit and flag.start_gps <= joined[-1].end_gps:
            joined[-1] = replace(joined[-1], end_gps=max(joined[-1].end_gps, flag.end_gps))
        else:
            joined.append(flag)
    return tuple(sorted(joined))


def flag_remarks(detector: str, flags: Sequence[Flag], trigger_gps: float) -> list[str]:
    """What the user should know of the flags around the trigger."""
    remarks = []
    for flag in flags:
        reach_s = _REMARKED_S if flag.vetoes else _NEAR_TRIGGER_S
        if flag.touches(trigger_gps - reach_s, trigger_gps + reach_s):
            outcome = "That stretch is not used." if flag.vetoes else "It is used, and is at the trigger."
            remarks.append(f"By GWOSC's flags, {detector} {flag}. {outcome}")
    return remarks


def read_hdf5_flags(path: Path, start_gps: float) -> tuple[Flag, ...]:
    """Empty for a file without masks. They begin with the strain, at `start_gps`, unless they say not."""
    with open_hdf5(path) as file:
        masks = []
        for mask, (names, usual_names) in _HDF5_MASKS.items():
            if mask in file:
                start_gps = float(native(file[mask].attrs.get("Xstart", start_gps)))
                bits = [native(name) for name in file[names][:32]] if names in file else usual_names
                masks.append((read_real(file, mask, MOST_DETECTOR_SAMPLES), bits))
        return flags_of(masks, start_gps)


def write_hdf5_flags(file: h5py.File, flags: Sequence[Flag], start_gps: int, duration_s: int) -> None:
    seconds_gps = start_gps + np.arange(duration_s)
    for name, (_, bits) in _HDF5_MASKS.items():
        mask = np.full(duration_s, 2 ** len(bits) - 1)
        for flag in flags:
            if flag.bit in bits:
                inside = (seconds_gps >= flag.start_gps) & (seconds_gps < flag.end_gps)
                mask[inside] &= ~(1 << bits.index(flag.bit))
        file[name] = mask
        file[name].attrs.update(Xstart=start_gps, Xspacing=1.0)
