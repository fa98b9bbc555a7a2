"""SXS simulations: `r h / M` or `r M psi4`, in the simulation's frame. The highest resolution is read.

SXS's older strain has LAL's sign, and its newer strain the opposite. Its psi4 did not change, and is minus
the second derivative of the newer strain, so it has the package's sign as it is.
"""

import re
from functools import partial
from pathlib import Path

import h5py

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.inputs.hdf5 import open_hdf5, read_real
from wavesmith._util.inputs.limits import MOST_SAMPLES_PER_MODE
from wavesmith.catalog.conventions.signs import with_sign
from wavesmith.catalog.readers.folders import entries
from wavesmith.catalog.readers.found_run import FoundRun
from wavesmith.catalog.readers.series import join_restarts, named_modes, on_shared_times
from wavesmith.catalog.readers.sxs_compressed import read_compressed
from wavesmith.catalog.readers.sxs_metadata import marks_newer_sign, with_metadata
from wavesmith.catalog.run import Run
from wavesmith.waveform.modes import Mode, Quantity

FORMAT = "SXS (Strain_N2.h5, rhOverM_Asymptotic_GeometricUnits.h5 or rMPsi4_Asymptotic_GeometricUnits.h5)"

# The sxs package's cache flattens Lev3/Strain_N2.h5 to Lev3:Strain_N2.h5.
_WAVEFORM_NAME = re.compile(
    r"(?P<prefix>.*[:_])??(?:(?P<strain>rhOverM_\w*|Strain_N\d)|rMPsi4_\w*|Psi4_N\d|ExtraWaveforms)\.h5"
)
_METADATA_NAME = re.compile(r"(?:.*[:_])?metadata\.(?i:json|txt)")
_LEVEL = re.compile(r"Lev(-?\d+)")
_DATASET_NAME = re.compile(r"Y_l(\d+)_m(-?\d+)\.dat")

# N2 is the lowest order, and the best behaved in the ringdown.
# Characteristic evolution (CCE) gives one waveform, with no group.
_GROUPS = (*(f"Extrapolated_N{order}.dir" for order in (2, 3, 4)), "OutermostExtraction.dir", "/")
_COMPRESSED_GROUPS = ("/", "Psi4_N2.dir", "rMPsi4_Asymptotic_GeometricUnits_CoM_Mem/Extrapolated_N2.dir")


def _read(file: Path, quantity: Quantity, radius: float | None) -> Run:
    with open_hdf5(file) as opened:
        times, modes, is_marked = _read_modes(file, opened)
    metadata = {} if (level := _level(file)) is None else {"resolution": f"Lev{level}"}
    run = Run(file.parent.name, times, modes, quantity, metadata=metadata)
    if described := _metadata_file(file):
        run = with_metadata(run, described)
    return with_sign(run, -1, "marked") if is_marked and quantity == "strain" else run


def find(path: Path) -> FoundRun | None:
    candidates = _with_levels(path) if path.is_dir() else [path]
    files = {file: named for file in candidates if (named := _WAVEFORM_NAME.fullmatch(file.name))}
    if not files:
        return None
    if len({_LEVEL.sub("", named["prefix"] or "").strip(":_") for named in files.values()}) > 1:
        raise InputError(f"{path}: holds the files of several SXS runs. Give each run its own folder.")

    def merit(file: Path) -> tuple[bool, float, bool, bool]:
        # The file corrected for the drift of the centre of mass is the better one.
        level = -99 if _level(file) is None else _level(file) or 0
        return bool(files[file]["strain"]), level, "N2" in file.name, "CoM" in file.name

    best = max(files, key=merit)
    return FoundRun(partial(_read, best, "strain" if files[best]["strain"] else "psi4"))


def is_simulation(folder: Path) -> bool:
    """True also where a download brought only the metadata, so that the run is not dropped in silence."""
    names = (_WAVEFORM_NAME, _METADATA_NAME)
    return any(name.fullmatch(file.name) for file in _with_levels(folder) for name in names)


def _with_levels(folder: Path) -> list[Path]:
    inside = entries(folder)
    return inside + [file for level in inside if _LEVEL.fullmatch(level.name) for file in entries(level)]


def _level(file: Path) -> int | None:
    named = _LEVEL.search(file.name) or _LEVEL.fullmatch(file.absolute().parent.name)
    return int(named[1]) if named else None


def _metadata_file(waveform: Path) -> Path | None:
    """That of the same resolution, or else of the highest that has one: all describe one binary."""
    folder = waveform.absolute().parent
    near = _with_levels(folder.parent if _LEVEL.fullmatch(folder.name) else folder)
    return max(
        (file for file in near if _METADATA_NAME.fullmatch(file.name)),
        key=lambda file: (_level(file) == _level(waveform), _level(file) or 0, file.suffix == ".json"),
        default=None,
    )


def _read_modes(file: Path, opened: h5py.File) -> tuple[RealArray, dict[Mode, ComplexArray], bool]:
    """The times, the modes, and whether the file is marked with the newer sign."""
    stored = {"/", *opened}
    for name in _GROUPS:
        group = opened[name] if name in stored else None
        if isinstance(group, h5py.Group) and (rows := _read_rows(file, group)):
            return *on_shared_times(file, rows), marks_newer_sign(opened, "VersionHist.ver")
    for name in _COMPRESSED_GROUPS:
        if isinstance(group := opened.get(name), h5py.Group) and "n_times" in group.attrs:
            return read_compressed(file, group)
    raise InputError(
        f"{file}: is not compressed by sxs, and has no Y_l*_m*.dat in any of the groups "
        f"{', '.join(_GROUPS)}. Download it again."
    )


def _read_rows(file: Path, group: h5py.Group) -> dict[Mode, RealArray]:
    named = named_modes(file, _DATASET_NAME, group).items()
    rows = {mode: read_real(group, name, MOST_SAMPLES_PER_MODE, 3) for mode, name in named}
    return {mode: join_restarts(file, [each]) for mode, each in rows.items()}
