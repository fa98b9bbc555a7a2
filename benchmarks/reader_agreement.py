"""The readers against kuibit, sxs and LAL, sample by sample.

python -m venv kuibit-venv && kuibit-venv/bin/pip install kuibit
python -m benchmarks.reader_agreement kuibit-venv/bin/python
"""

import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import h5py
import numpy as np

import wavesmith as ws
from benchmarks.common import DATA
from wavesmith.catalog.conventions.lal_frame import conjugated
from wavesmith.waveform.frames.rotation import in_frame

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from catalog.lal_reference import from_lal, overlaps_with_lal, summed

# Both readers join the restarts of every mode at one radius, in every run.
KUIBIT = """
from kuibit.simdir import SimDir
def read(folders, radius):
    at_radius = [SimDir(folder).gws[radius] for folder in folders]
    return [{tuple(mode): run[mode] for mode in run.available_lm if mode[0] > 1} for run in at_radius]
"""
SAVE_KUIBIT = """
import sys, numpy
series = read(sys.argv[3:], float(sys.argv[2]))
arrays = {f"{i} {l} {m}": [s.t, s.y] for i, run in enumerate(series) for (l, m), s in run.items()}
numpy.savez(sys.argv[1], **arrays)
"""


def difference_from_kuibit(python: str, scratch: Path, folders: list[Path], radius: float) -> float:
    """The largest signed difference in any sample, as a share of its mode's peak."""
    saved = scratch / "kuibit.npz"
    subprocess.run(
        [python, "-W", "ignore", "-c", KUIBIT + SAVE_KUIBIT, saved, str(radius), *folders], check=True
    )
    runs = [ws.open_run(folder, radius=radius) for folder in folders]
    theirs, worst = np.load(saved), 0.0
    assert len(theirs) == sum(len(run.modes) for run in runs)
    for key, (times, psi4) in theirs.items():
        index, ell, m = map(int, key.split())
        ours = runs[index].modes[ell, m]
        np.testing.assert_array_equal(runs[index].times, times.real)
        worst = max(worst, np.abs(ours - radius * psi4).max() / np.abs(ours).max())
    return worst


def beside_kuibit(python: str, scratch: Path, data: Path) -> None:
    catalog = ws.open_catalog(ws.write_stand_in(scratch / "stand-in"))
    folders, radius = [run.path for run in catalog], catalog[0].radius
    print(f"difference from kuibit, stand-in: {difference_from_kuibit(python, scratch, folders, radius):.1e}")
    for folder in sorted(data.glob("formats/einstein-toolkit-*")):
        radii = ws.open_run(folder).radii
        worst = max(difference_from_kuibit(python, scratch, [folder], radius) for radius in radii)
        print(f"  {folder.name}, every radius: {worst:.1e}")


def beside_sxs(data: Path, scratch: Path) -> None:
    import sxs

    legacy = data / "formats/sxs-legacy/rhOverM_Asymptotic_GeometricUnits_CoM.h5"
    # sxs wants every m of each l, which this file has only for l = 2.
    with h5py.File(whole := shutil.copyfile(legacy, scratch / legacy.name), "r+") as opened:
        for ell in (3, 4):
            del opened[f"Extrapolated_N2.dir/Y_l{ell}_m2.dat"]
    with warnings.catch_warnings(action="ignore"):
        waveforms = {
            file: sxs.rpdmb.load(file) for file in sorted(data.glob("formats/sxs-rpdmb/*/Strain_N2.h5"))
        }
        waveforms[whole] = sxs.waveforms.nrar.load(whole, h5_group="Extrapolated_N2.dir")
    for file, theirs in waveforms.items():
        run = ws.open_run(file, overall_sign=1)
        modes = (
            run.modes if run.axes is None else in_frame(run.modes, run.axes.T)
        )  # sxs keeps the file's frame
        worst = max(
            np.abs(ours - theirs.ndarray[:, theirs.index(*mode)]).max() for mode, ours in modes.items()
        )
        print(f"difference from sxs, {file.parent.name if file != whole else 'legacy'}: {worst:.1e}")
    stated = sxs.Metadata.from_file(legacy.with_name("metadata"), cache_json=False)
    run = ws.open_run(legacy)
    ours = np.array(list(run.parameters.values())[:7])
    ours[1:] = (ours[1:].reshape(2, 3) @ run.axes).ravel()
    expected = [
        stated.reference_mass1 / stated.reference_mass2,
        *stated.reference_dimensionless_spin1,
        *stated.reference_dimensionless_spin2,
    ]
    print(f"difference from sxs, legacy metadata: {np.abs(ours - expected).max():.1e}")


def beside_lal(data: Path, scratch: Path) -> None:
    for file in [data / "formats/lvcnr/GT0001.h5", *sorted(data.glob("catalogs/boson-stars/*.h5"))]:
        times, theirs, _ = from_lal(shutil.copyfile(file, scratch / "lal.h5"), 1.1, 0.7)
        run = ws.open_run(file)
        ours = summed(conjugated(run) if run.mirrored else run, times, 1.1, 0.7)
        print(
            f"difference from LAL, {file.name}: {np.linalg.norm(ours - theirs) / np.linalg.norm(theirs):.1e}"
        )


def beside_physics(data: Path, scratch: Path) -> None:
    strain = ws.open_run(data / "formats/maya-strain/Strain_l2_m2_r75.txt")
    psi4 = ws.open_run(data / "formats/maya-strain", adm_mass=1).modes[2, 2][1:-1]
    derived = np.diff(strain.modes[2, 2], 2) / np.diff(strain.times).mean() ** 2
    error = np.linalg.norm(derived - psi4) / np.linalg.norm(psi4)
    print(f"MAYA, second derivative of strain less psi4: {error:.2%}")

    core = data / "formats/core/Rh_l2_m2_r00400.txt"
    header = "".join(core.read_text().splitlines(keepends=True)[:3])
    np.savetxt(
        scratch / core.name, np.loadtxt(core) / [1, 400, 400, 1, 400, 1, 1], header=header, comments=""
    )
    print(f"CoRe, divided by 400, peaks at {np.abs(ws.open_run(scratch / core.name).modes[2, 2]).max():.4f}")

    for title, sign in (("as read", None), ("in the stored sign", 1)):
        overlaps = overlaps_with_lal(ws.open_run(data / "formats/sxs-rpdmb", overall_sign=sign))
        listed = ", ".join(f"{mode} {overlap:+.4f}" for mode, overlap in overlaps.items())
        print(f"SXS:BBH:2325 {title}, overlap with IMRPhenomTHM: {listed}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        beside_kuibit(sys.argv[1], Path(name), DATA)
        beside_sxs(DATA, Path(name))
        beside_lal(DATA, Path(name))
        beside_physics(DATA, Path(name))
