"""Strain files: GWOSC's HDF5, text and frames, and GWpy's and PyCBC's HDF5 and text."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wavesmith.arrays import RealArray
from wavesmith.catalog.limits import MOST_DETECTOR_SAMPLES
from wavesmith.catalog.text_files import read_columns
from wavesmith.detector_files.hdf5_series import HDF5_SUFFIXES, read_series
from wavesmith.detector_files.naming import check_detector
from wavesmith.errors import InputError

_TIME_AXES = (("Xstart", "Xspacing"), ("x0", "dx"), ("start_time", "delta_t"))  # GWOSC, GWpy, PyCBC
_STATED_RATE = re.compile(r"\b(\d{1,9}(?:\.\d+)?) samples per second")
_STATED_SPAN = re.compile(r"starting GPS (\d{1,11}(?:\.\d+)?) duration (\d{1,9}(?:\.\d+)?)\b")
_SPAN_IN_NAME = re.compile(r"-(\d{9,10})-(\d{1,9})\.")


@dataclass(frozen=True, eq=False)
class Strain:
    """Evenly sampled strain. Gaps in the data are NaN."""

    samples: RealArray
    start_gps: float
    rate_hz: float
    synthetic: bool = False


def read_strain(path: Path, detector: str) -> Strain:
    """The strain of `detector`, such as "H1". A file that names another detector is refused."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    synthetic = False
    if path.suffix.lower() in HDF5_SUFFIXES:
        series = read_series(path, detector, _TIME_AXES, "s")
        samples, start_gps, step_s, synthetic = series.values, series.start, series.step, series.synthetic
    elif path.suffix.lower() == ".gwf":
        from wavesmith.detector_files.frames import read_frames  # LAL is slow to import

        samples, start_gps, step_s = read_frames(path, detector)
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
    return Strain(samples, start_gps, float(round(rate_hz)) if whole else rate_hz, synthetic)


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
