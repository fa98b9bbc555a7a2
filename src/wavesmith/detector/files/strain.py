"""Strain files: GWOSC's HDF5, text and frames, and GWpy's and PyCBC's HDF5 and text."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.limits import MOST_DETECTOR_SAMPLES
from wavesmith._util.inputs.text_files import read_columns
from wavesmith.detector.files.hdf5_series import HDF5_SUFFIXES, read_series
from wavesmith.detector.files.naming import check_detector
from wavesmith.detector.files.quality import Flag, merged_flags, read_hdf5_flags

_TIME_AXES = (("Xstart", "Xspacing"), ("x0", "dx"), ("start_time", "delta_t"))  # GWOSC, GWpy, PyCBC
_STATED_RATE = re.compile(r"\b(\d{1,9}(?:\.\d+)?) samples per second")
_STATED_SPAN = re.compile(r"starting GPS (\d{1,11}(?:\.\d+)?) duration (\d{1,9}(?:\.\d+)?)\b")
_SPAN_IN_NAME = re.compile(r"-(\d{9,10})-(\d{1,9})\.")
_TIME_ROUNDING_S = 2e-6  # GPS times printed with six decimals
_VALUE_ROUNDING = 1e-5  # relative: strain printed with six digits


@dataclass(frozen=True, eq=False)
class Strain:
    """Evenly sampled strain. Gaps in the data are NaN, and so are the stretches that `flags` veto."""

    samples: RealArray
    start_gps: float
    rate_hz: float
    synthetic: bool = False
    flags: tuple[Flag, ...] = ()

    @property
    def end_gps(self) -> float:
        return self.start_gps + len(self.samples) / self.rate_hz

    def samples_between(self, start_gps: float, end_gps: float) -> slice:
        first, last = (max(round((gps - self.start_gps) * self.rate_hz), 0) for gps in (start_gps, end_gps))
        return slice(first, last)


def read_strain(paths: str | Path | Sequence[str | Path], detector: str) -> Strain:
    """The strain of `detector`, such as "H1", from one file or several in any order.

    A file that names another detector is refused.
    """
    files = [paths] if isinstance(paths, str | Path) else paths
    if not files:
        raise InputError(f"No file is given for the strain of {detector}. Give one or more.")
    return joined_strain({str(file): _read_file(Path(file), detector) for file in files})


def joined_strain(pieces: Mapping[str, Strain]) -> Strain:
    """One series from named pieces, which must agree where they overlap. What none covers is NaN."""
    ordered = sorted(pieces.items(), key=lambda named: (named[1].start_gps, named[0]))
    first_name, first = ordered[0]
    if len(ordered) == 1 and not first.flags:
        return first
    last_name, last = max(ordered, key=lambda named: named[1].end_gps)
    length = round((last.end_gps - first.start_gps) * first.rate_hz)
    if length > MOST_DETECTOR_SAMPLES:
        raise InputError(
            f"{first_name} and {last_name} span {last.end_gps - first.start_gps:,.0f} s, more than the "
            f"limit of {MOST_DETECTOR_SAMPLES:,} samples. Give only the files around the trigger."
        )
    for name, piece in ordered:
        _check_same_grid(first_name, first, name, piece)
    whole = replace(
        first,
        samples=np.full(length, np.nan),
        synthetic=any(piece.synthetic for piece in pieces.values()),
        flags=merged_flags(flag for piece in pieces.values() for flag in piece.flags),
    )
    for index, (name, piece) in enumerate(ordered):
        for earlier_name, earlier in ordered[:index]:
            _check_same_values(earlier_name, earlier, name, piece)
        place = whole.samples[whole.samples_between(piece.start_gps, piece.end_gps)]
        np.copyto(place, piece.samples, where=np.isnan(place))
    for flag in whole.flags:
        if flag.vetoes:
            whole.samples[whole.samples_between(flag.start_gps, flag.end_gps)] = np.nan
    return whole


def _check_same_grid(first_name: str, first: Strain, name: str, piece: Strain) -> None:
    if abs(piece.rate_hz / first.rate_hz - 1) * len(piece.samples) / piece.rate_hz > _TIME_ROUNDING_S:
        raise InputError(
            f"{first_name} is sampled at {first.rate_hz:.9g} Hz and {name} at {piece.rate_hz:.9g} Hz, so "
            "they cannot be joined. Give files of one rate."
        )
    shift_s = abs(math.remainder(piece.start_gps - first.start_gps, 1 / first.rate_hz))
    if shift_s > _TIME_ROUNDING_S:
        raise InputError(
            f"The samples of {name} fall between those of {first_name}, by {shift_s * first.rate_hz:.2g} of "
            "a step, so they cannot be joined. Check their start times."
        )


def _check_same_values(earlier_name: str, earlier: Strain, name: str, piece: Strain) -> None:
    shared = earlier.samples[earlier.samples_between(piece.start_gps, piece.end_gps)]
    differs = np.abs(piece.samples[: len(shared)] - shared) > _VALUE_ROUNDING * np.abs(shared)
    if differs.any():
        raise InputError(
            f"{earlier_name} and {name} overlap, and hold different strain at GPS "
            f"{piece.start_gps + differs.argmax() / piece.rate_hz:.3f}. Give files of one channel and one "
            "release, or only one of the two."
        )


def _read_file(path: Path, detector: str) -> Strain:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    synthetic = False
    flags: tuple[Flag, ...] = ()
    if path.suffix.lower() in HDF5_SUFFIXES:
        series = read_series(path, detector, _TIME_AXES, "s")
        samples, start_gps, step_s, synthetic = series.values, series.start, series.step, series.synthetic
        flags = read_hdf5_flags(path, start_gps)
    elif path.suffix.lower() == ".gwf":
        from wavesmith.detector.files.frames import read_frames  # LAL is slow to import

        samples, start_gps, step_s, flags = read_frames(path, detector)
    else:
        text = read_columns(path, MOST_DETECTOR_SAMPLES)
        check_detector(path, detector, text.header)
        samples, start_gps, step_s = _from_text(path, text.header, text.rows)
        synthetic = "synthetic" in text.header.lower()
    if len(samples) < 2 or not math.isfinite(start_gps) or not 1e-9 < step_s < math.inf:
        raise InputError(
            f"{path}: {len(samples)} samples, {step_s:g} s apart from GPS {start_gps}, are no time series. "
            "Write it again."
        )
    rate_hz = 1 / step_s
    whole = math.isclose(rate_hz, round(rate_hz), rel_tol=1e-12)
    return Strain(samples, start_gps, float(round(rate_hz)) if whole else rate_hz, synthetic, flags)


def _from_text(path: Path, header: str, rows: RealArray) -> tuple[RealArray, float, float]:
    if len(rows) < 2 or rows.shape[1] > 2:
        raise InputError(
            f"{path}: is not strain. Give an HDF5 or .gwf file, GWOSC's text, or columns of GPS time and "
            "strain."
        )
    if rows.shape[1] == 2:
        return np.ascontiguousarray(rows[:, 1]), float(rows[0, 0]), _even_step(path, rows[:, 0])
    span, rate = _STATED_SPAN.search(header) or _SPAN_IN_NAME.search(path.name), _STATED_RATE.search(header)
    if span is None:
        raise InputError(f"{path}: does not say when it starts. Add a first column of GPS times.")
    start_gps, duration_s = float(span[1]), float(span[2])
    rate_hz = float(rate[1]) if rate else 2.0 ** round(math.log2(len(rows) / max(duration_s, 1)))
    if len(rows) != round(duration_s * rate_hz):
        raise InputError(
            f"{path}: has {len(rows):,} samples, which is not {duration_s:g} s at {rate_hz:g} Hz. "
            "Download it again, or add a first column of GPS times."
        )
    return rows[:, 0], start_gps, 1 / rate_hz


def _even_step(path: Path, times_gps: RealArray) -> float:
    if np.all(np.abs(times_gps) < 1e11):
        elapsed_s, count = times_gps - times_gps[0], np.arange(len(times_gps))
        mean_step_s = float(elapsed_s[-1] / count[-1])
        # Printed GPS times are rounded, so a whole number of samples a second is tried first.
        steps_s = (1 / max(round(1 / mean_step_s), 1), mean_step_s) if mean_step_s > 1e-9 else ()
        for step_s in steps_s:
            if np.abs(elapsed_s - count * step_s).max() < 0.1 * step_s:
                return step_s
    raise InputError(
        f"{path}: its times are not evenly spaced. Write every sample, with NaN in gaps, and GPS times "
        "with six decimals or more."
    )
