"""SXS's compressed formats, RPDMB and the earlier RPXMB, through the sxs package."""

import bz2
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.extras import require
from wavesmith._util.inputs.hdf5 import native
from wavesmith._util.inputs.limits import check_ell, check_run_size
from wavesmith.catalog.quantities import as_number
from wavesmith.catalog.readers.series import is_radiative
from wavesmith.catalog.readers.sxs_metadata import NEWER_SIGN_COMMIT
from wavesmith.waveform.modes import Mode


@dataclass(frozen=True)
class _BoundedBzip2:
    """Unpacks no more than the file's own header promises."""

    most_bytes: int

    def decompress(self, packed: Any) -> bytes:
        unpacker = bz2.BZ2Decompressor()
        content = unpacker.decompress(packed, self.most_bytes + 1)
        if not unpacker.eof:
            raise ValueError("the data do not end where the header says")
        return content


def read_compressed(file: Path, group: h5py.Group) -> tuple[RealArray, dict[Mode, ComplexArray], bool]:
    """The times, the modes in the inertial frame and the file's own sign, and whether that is the newer."""
    samples, ell_max = (int(as_number(native(group.attrs.get(name))) or 0) for name in ("n_times", "ell_max"))
    check_ell(file, ell_max)
    check_run_size(file, abs(samples), (ell_max + 1) ** 2)
    require("sxs", "sxs", f"{file}: reading SXS's compressed format")
    import sxs

    is_earlier = "x" in str(native(group.attrs.get("sxs_format"))).lower()
    bytes_per_sample = 8 + 16 * (ell_max + 1) ** 2 + 24  # the time, the modes and the frame
    try:
        with warnings.catch_warnings(action="ignore"):  # about the JSON beside it; bzip2 has its own checksum
            waveform = (sxs.rpxmb if is_earlier else sxs.rpdmb).load(
                file,
                group=group.name,
                ignore_validation=True,
                check_md5=False,
                compression=_BoundedBzip2(abs(samples) * bytes_per_sample),
                metadata={},
                spin_weight=-2,
            )
    except Exception as error:  # sxs raises whatever NumPy, bz2 or json did
        raise InputError(
            f"{file}: sxs cannot unpack it ({error!r}). Download it and its JSON again."
        ) from error
    stated = waveform.json_data.get("data_info", {})
    if not all(stated.get(f"{scale}_is_scaled_out", True) for scale in "rm") or len(waveform.t) < 2:
        raise InputError(f"{file}: is not a waveform scaled by r and M. Use the catalog's Strain_N2.h5.")
    stored = zip(map(tuple, waveform.LM.tolist()), waveform.ndarray.T, strict=True)
    radiative = {mode: series.copy() for mode, series in stored if is_radiative(mode, file)}
    return np.array(waveform.t), radiative, NEWER_SIGN_COMMIT in str(waveform.json_data.get("version_info"))
