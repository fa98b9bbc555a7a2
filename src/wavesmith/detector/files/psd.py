"""Noise spectra: PSD or ASD columns (LAL's, Bilby's, BayesWave's), HDF5, and LAL's XML."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.limits import MOST_DETECTOR_SAMPLES
from wavesmith._util.inputs.text_files import read_bytes, read_columns
from wavesmith.detector.files.hdf5_series import HDF5_SUFFIXES, read_series
from wavesmith.detector.files.naming import check_detector, detectors_in

_FREQUENCY_AXES = (("x0", "dx"), (None, "delta_f"))  # GWpy, PyCBC

# Where a detector is sensitive, its ASD lies far inside this range, and its PSD far below it.
_QUIET_ASD_RANGE = (1e-28, 1e-16)
_MEASURED_ASD_RANGE = (1e-30, 1e-10)  # beyond these, a value is a filler


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A one-sided PSD in 1/Hz at rising frequencies. It is infinite where the file holds a filler."""

    frequencies_hz: RealArray
    density: RealArray


def read_psd(path: Path, detector: str) -> Spectrum:
    """The PSD of `detector`. The size of the values, not the file's name, tells an ASD from a PSD."""
    path = Path(path)
    is_hdf5, is_xml = path.suffix.lower() in HDF5_SUFFIXES, ".xml" in path.suffixes[-2:]
    read = _from_hdf5 if is_hdf5 else _from_xml if is_xml else _from_text
    return checked_spectrum(path, *read(path, detector))


def checked_spectrum(path: Path | str, frequencies_hz: RealArray, values: RealArray) -> Spectrum:
    """From the values of a PSD or an ASD; `path` names where they came from."""
    order = np.argsort(frequencies_hz, kind="stable")
    frequencies_hz, values = frequencies_hz[order], values[order]
    if len(values) < 2 or not np.all((frequencies_hz >= 0) & (frequencies_hz < 1e7)):
        raise InputError(f"{path}: needs two or more frequencies, all finite, in Hz from 0 up. Check them.")
    if np.any(values < 0):
        raise InputError(
            f"{path}: is negative at {frequencies_hz[values < 0][0]:g} Hz. Give a PSD or an ASD, and not "
            "its logarithm."
        )
    repeated = np.append(False, np.diff(frequencies_hz) == 0)
    if np.any(clash := repeated & (values != np.roll(values, 1))):
        raise InputError(f"{path}: has two values at {frequencies_hz[clash][0]:g} Hz. Keep one of them.")
    return Spectrum(frequencies_hz[~repeated], _as_density(path, values[~repeated]))


def _as_density(path: Path | str, values: RealArray) -> RealArray:
    lowest, highest = _MEASURED_ASD_RANGE
    measured = values[(values > lowest**2) & (values < highest)]
    quiet = np.quantile(measured, 0.1, method="lower") if len(measured) > 1 else np.inf
    for exponent in (1, 2):
        if _QUIET_ASD_RANGE[0] ** exponent < quiet < _QUIET_ASD_RANGE[1] ** exponent:
            is_measured = (values > lowest**exponent) & (values < highest**exponent)
            return np.where(is_measured, values, np.inf) ** (2 // exponent)
    raise InputError(
        f"{path}: its values are neither a PSD of strain (about 1e-46 /Hz) nor an ASD (about 1e-23). "
        "Give frequency in the first column and the spectrum, unscaled, in the second."
    )


def _from_text(path: Path, detector: str) -> tuple[RealArray, RealArray]:
    text = read_columns(path, MOST_DETECTOR_SAMPLES)
    check_detector(path, detector, text.header)
    spectra = text.rows.shape[1] - 1
    titles = detectors_in(text.header.strip().rpartition("\n")[2])
    if len(titles) != spectra and _last_combines_the_others(text.rows[:, 1:]):
        return text.rows[:, 0], text.rows[:, -1]
    if spectra != 1 and (len(titles) != spectra or detector not in titles):
        raise InputError(
            f"{path}: has {spectra + 1} columns of numbers. Give two, frequency and PSD or ASD, or name each "
            "column's detector in the header."
        )
    return text.rows[:, 0], text.rows[:, 1 if spectra == 1 else 1 + titles.index(detector)]


def _last_combines_the_others(spectra: RealArray) -> bool:
    """As in the Einstein Telescope's curves, whose instruments add up as 1/S = 1/S_low + 1/S_high."""
    if spectra.shape[1] < 3 or not np.all(np.isfinite(spectra) & (spectra > 0)):
        return False
    ratios = spectra[:, -1:] / spectra[:, :-1]
    return any(np.allclose((ratios**exponent).sum(axis=1), 1, rtol=0.02) for exponent in (1, 2))


def _from_hdf5(path: Path, detector: str) -> tuple[RealArray, RealArray]:
    series = read_series(path, detector, _FREQUENCY_AXES, "Hz")
    if series.single_precision and np.any((series.values > 0) & (series.values < np.finfo("f4").tiny)):
        raise InputError(f"{path}: single precision cannot hold a PSD of strain. Save it as double.")
    return series.start + series.step * np.arange(len(series.values)), series.values


def _from_xml(path: Path, detector: str) -> tuple[RealArray, RealArray]:
    from igwn_ligolw.utils import load_fileobj
    from lal.series import PSDContentHandler, read_psd_xmldoc

    content = io.BytesIO(read_bytes(path))
    try:
        spectra = read_psd_xmldoc(load_fileobj(content, contenthandler=PSDContentHandler))
    except Exception as error:  # the XML library raises many kinds
        raise InputError(f"{path}: is not a PSD in LAL's XML ({error}). Write it again.") from error
    if (series := spectra.get(detector)) is None:
        held = ", ".join(spectra) or "no detector"
        raise InputError(f"{path}: given for {detector}, but it holds {held}. Give {detector} its own file.")
    return series.f0 + series.deltaF * np.arange(series.data.length), np.array(series.data.data, dtype=float)
