"""Frame (.gwf) files, through LALSuite."""

import re
from pathlib import Path
from typing import Any

import lal
import lalframe
import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.limits import MOST_DETECTOR_SAMPLES
from wavesmith.detector.files.naming import check_detector
from wavesmith.detector.files.quality import INJECTION_BITS, QUALITY_BITS, Flag, flags_of

_MASK_BITS = {"DQMASK": QUALITY_BITS, "INJMASK": INJECTION_BITS}
_GWOSC_MASK = re.compile(r"(?:LOSC|GWOSC)-.*?(DQMASK|INJMASK)")
_ADVANCED_DETECTORS_GPS = 1.1e9  # the bits had other meanings before
_TYPE_NAMES = {
    lal.S_TYPE_CODE: "REAL4",
    lal.I4_TYPE_CODE: "INT4",
    lal.U4_TYPE_CODE: "UINT4",
    lal.I8_TYPE_CODE: "INT8",
}


def read_frames(path: Path, detector: str) -> tuple[RealArray, float, float, tuple[Flag, ...]]:
    """The strain channel's samples, its start in GPS seconds, its step in seconds, and GWOSC's flags."""
    try:
        channels = _own_channels(path, detector)
        file = lalframe.FrFileOpenURL(str(path.resolve()))
        samples, start_gps, step_s = _read_channel(path, file, _strain_channel(path, detector, channels))
        masks = [
            (_read_channel(path, file, name)[0], _MASK_BITS[mask[1]])
            for name in channels
            if (mask := _GWOSC_MASK.search(name)) and start_gps > _ADVANCED_DETECTORS_GPS
        ]
    except RuntimeError as error:
        raise InputError(f"{path}: not a whole frame file ({error}). Copy it again.") from error
    return samples, start_gps, step_s, flags_of(masks, start_gps)


def _read_channel(path: Path, file: Any, channel: str) -> tuple[RealArray, float, float]:
    frames = range(lalframe.FrFileQueryNFrame(file))
    lengths = [lalframe.FrFileQueryChanVectorLength(file, channel, frame) for frame in frames]
    if sum(lengths) > MOST_DETECTOR_SAMPLES:
        raise InputError(f"{path}: has more than the limit of {MOST_DETECTOR_SAMPLES:,} samples. Cut it.")
    pieces = [_read_frame(file, channel, frame) for frame in frames]
    start, step = pieces[0].epoch, pieces[0].deltaT
    for piece, samples_before in zip(pieces[1:], np.cumsum(lengths), strict=False):
        if piece.deltaT != step or abs(float(piece.epoch - start) - samples_before * step) > step / 100:
            raise InputError(f"{path}: has a gap before GPS {piece.epoch}. Save one unbroken stretch.")
    return np.concatenate([piece.data.data for piece in pieces], dtype=float), float(start), step


def _read_frame(file: Any, channel: str, frame: int) -> Any:
    kind = _TYPE_NAMES.get(lalframe.FrFileQueryChanType(file, channel, frame), "REAL8")
    return getattr(lalframe, f"FrFileRead{kind}TimeSeries")(file, channel, frame)


def _own_channels(path: Path, detector: str) -> list[str]:
    # The frame library crashes the process on a damaged table of contents, so the checksum comes first.
    if not lalframe.FrameUFileCksumValid(lalframe.FrameUFrFileOpen(str(path.resolve()), "r")):
        raise RuntimeError("its checksum is wrong")
    file = lalframe.FrameUFrFileOpen(str(path.resolve()), "r")
    contents = lalframe.FrameUFrTOCRead(file)
    channels = [
        getattr(lalframe, f"FrameUFrTOCQuery{kind}Name")(contents, index)
        for kind in ("Proc", "Adc", "Sim")
        for index in range(getattr(lalframe, f"FrameUFrTOCQuery{kind}N")(contents))
    ]
    check_detector(path, detector, " ".join(name.partition(":")[0] for name in channels))
    return [name for name in channels if name.startswith(f"{detector}:")] or channels


def _strain_channel(path: Path, detector: str, own: list[str]) -> str:
    strain = [name for name in own if re.search("strain|hrec", name, re.IGNORECASE)] or own
    if len(strain) != 1:
        raise InputError(
            f"{path}: has no single strain channel of {detector} (it has {', '.join(strain[:8]) or 'none'}). "
            "Save the one to use by itself, with GWpy."
        )
    return str(strain[0])
