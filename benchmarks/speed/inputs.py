"""The catalogs and models that several sections use, each made when it is first asked for."""

from functools import cached_property

import h5py
import numpy as np

import wavesmith as ws
from benchmarks.common import DATA
from benchmarks.speed.peers import PaperRecipe

SXS_FILE_NAME = "rhOverM_Asymptotic_GeometricUnits.h5"

_STAND_INS = {
    "stand-in": {},
    "590 runs": {"runs": 590, "seed": 1},
    "unequal": {"runs": 150, "unequal_masses": True},
    "800 unequal": {"runs": 800, "unequal_masses": True},
}
_BUILDS = {
    "svd": {"catalog": "stand-in", "method": "svd"},
    "phenom": {"approximant": "IMRPhenomTHM"},
    "phenom, 3001 samples": {
        "approximant": "IMRPhenomTHM",
        "spin": (0.3, 0.3),
        "modes": [(2, 2), (3, 3)],
        "window": (-1410, 90),
    },
}


class Inputs:
    def __init__(self, folder, kuibit_python):
        self.folder, self.kuibit_python = folder, kuibit_python

    def catalog(self, name):
        """A stand-in, or one of the real catalogs."""
        if name not in _STAND_INS:
            return DATA / "catalogs" / name
        folder = self.folder / name
        return folder if folder.exists() else ws.write_stand_in(folder, **_STAND_INS[name])

    def model(self, name):
        """The file of one of `_BUILDS`, or of the default model of a catalog."""
        file, options = self.folder / f"{name}.h5", _BUILDS.get(name, {"catalog": name})
        if not file.exists():
            catalog = self.catalog(options["catalog"]) if "catalog" in options else None
            ws.build(**options | {"catalog": catalog}).save(file)
        return file

    @cached_property
    def recipe(self):
        return PaperRecipe(ws.open_catalog(self.catalog("stand-in")))


def as_columns(times, series):
    return np.column_stack([times, series.real, series.imag])


def write_sxs_modes(file, times, modes):
    """In SXS's legacy layout."""
    with h5py.File(file, "w") as opened:
        for (ell, m), series in modes.items():
            opened[f"Extrapolated_N2.dir/Y_l{ell}_m{m}.dat"] = as_columns(times, series)
