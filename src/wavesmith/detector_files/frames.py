"""Frame (.gwf) files, through LALSuite."""

import re
from pathlib import Path
from typing import Any

import lal
import lalframe
import numpy as np

from wavesmith.arrays import RealArray
from wavesmith.catalog.limits import MOST_DETECTOR_SAMPLES
from wavesmith.detector_files.naming import check_detector
from wavesmith.errors import InputError


def read_frames(path: Path, detector: str) -> tuple[RealArray, float, float]:
    """The strain channel's samples, its start in GPS seconds and its step in seconds."""
    try:
        channel = _strain_channel(path, detector)
        file = lalframe.FrFileOpenURL(str(path.resolve()))
        frames = range(lalframe.FrFileQueryNFrame(file))
        lengths = [lalframe.FrFileQueryChanVectorLength(file, channel, frame) for frame in frames]
        if sum(lengths) > MOST_DETECTOR_SAMPLES:
            raise InputError(f"{path}: has more than the limit of {MOST_DETECTOR_SAMPLES:,} samples. Cut it.")
        pieces = [_read_frame(file, channel, frame) for frame in frames]
    except RuntimeError as error:
        raise InputError(f"{path}: not a whole frame file ({error}). Copy it again.") from error
    start, step = pieces[0].epoch, pieces[0].deltaT
    for piece, samples_before in zip(pieces[1:], np.cumsum(lengths), strict=False):
        if piece.deltaT != step or abs(float(piece.epoch - start) - samples_before * step) > step / 100:
            raise InputError(f"{path}: has a gap before GPS {piece.epoch}. Save one unbroken stretch.")
    return np.concatenate([piece.data.data for piece in pieces], dtype=float), float(start), step


def _read_frame(file: Any, channel: str, frame: int) -> Any:
    single = lalframe.FrFileQueryChanType(file, channel, frame) == lal.S_TYPE_CODE
    read = lalframe.FrFileReadREAL4TimeSeries if single else lalframe.FrFileReadREAL8TimeSeries
    return read(file, channel, frame)


def _strain_channel(path: Path, detector: str) -> str:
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
    own = [name for name in channels if name.startswith(f"{detector}:")] or channels
    strain = [name for name in own if re.search("strain|hrec", name, re.IGNORECASE)] or own
    if len(strain) != 1:
        raise InputError(
            f"{path}: has no single strain channel of {detector} (it has {', '.join(strain[:8]) or 'none'}). "
            "Save the one to use by itself, with GWpy."
        )
    return str(strain[0])
