"""The legacy SXS layout: `r h / M` in one HDF5 group for each extrapolation order."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wavesmith.catalog.readers.series import join_restarts, on_shared_times
from wavesmith.catalog.run import Run
from wavesmith.errors import InputError
from wavesmith.hdf5 import open_hdf5

FORMAT = "the legacy SXS layout (rhOverM_Asymptotic_GeometricUnits.h5)"

# N2 is the lowest order, and the best behaved in the ringdown.
_GROUPS = ("Extrapolated_N2.dir", "Extrapolated_N3.dir", "Extrapolated_N4.dir", "OutermostExtraction.dir")
_DATASET_NAME = re.compile(r"Y_l(\d+)_m(-?\d+)\.dat")


@dataclass(frozen=True)
class LegacyFile:
    file: Path
    radii: tuple[float, ...] = ()

    def read(self, radius: float | None) -> Run:
        with open_hdf5(self.file) as opened:
            group: Any = next((opened[name] for name in _GROUPS if name in opened), {})
            rows = {
                (int(named[1]), int(named[2])): join_restarts([group[name][()].astype(float)])
                for name in group
                if (named := _DATASET_NAME.fullmatch(name))
            }
        if not rows:
            raise InputError(f"{self.file}: has no Y_l*_m*.dat in any of the groups {', '.join(_GROUPS)}.")
        times, modes = on_shared_times(self.file, rows)
        return Run(self.file.parent.name, times, modes, "strain", metadata=self._metadata())

    def _metadata(self) -> dict[str, float]:
        file = self.file.with_name("metadata.json")
        if not file.exists():
            return {}
        try:
            stored = json.loads(file.read_text(encoding="utf-8"))
        except ValueError as error:
            raise InputError(f"{file}: is not JSON ({error}). Download it again.") from error
        wanted = ("relaxation_time", "remnant_mass")
        return {name: stored[name] for name in wanted if isinstance(stored.get(name), int | float)}


def find(path: Path) -> LegacyFile | None:
    candidates = [path] if path.is_file() else path.iterdir()
    files = [file for file in candidates if file.match("rhOverM_Asymptotic*.h5")]
    # The file corrected for the drift of the centre of mass is the better one.
    return LegacyFile(max(files, key=lambda file: ("CoM" in file.name, file.name))) if files else None
