"""Reading: speed and agreement beside kuibit, agreement with sxs and LAL, and how cost grows with size.

    python -m venv kuibit-venv && kuibit-venv/bin/pip install kuibit
    python benchmarks/reading.py kuibit-venv/bin/python --data ../shared/data

Every timing runs in a process of its own, after its imports, with the files in the page cache.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import h5py
import numpy as np

import wavesmith as ws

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
WAVESMITH = (
    "from wavesmith import open_catalog, open_run\nfrom wavesmith.detector_files.strain import read_strain"
)
TIMER = """
import json, re, time
seconds = []
for _ in range({repeats}):
    start = time.process_time()
    {statement}
    seconds.append(time.process_time() - start)
peak_kib = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([min(seconds), peak_kib / 1024]))
"""


def measure(python: str, setup: str, statement: str, repeats: int = 1) -> tuple[float, float]:
    """The best processor time in seconds, and the process's peak memory in MiB."""
    script = setup + TIMER.format(statement=statement, repeats=repeats)
    seconds, mebibytes = json.loads(subprocess.check_output([python, "-W", "ignore", "-c", script]))
    return seconds, mebibytes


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


def beside_kuibit(python: str, scratch: Path, data: Path | None) -> None:
    catalog = ws.open_catalog(ws.write_stand_in(scratch / "stand-in"))
    folders, radius = [run.path for run in catalog], catalog[0].radius
    ours, theirs = [], []
    for _ in range(3):
        ours.append(measure(sys.executable, WAVESMITH, f"open_catalog({str(catalog.path)!r})", 3)[0])
        theirs.append(measure(python, KUIBIT, f"read({list(map(str, folders))}, {radius})", 3)[0])
    print(f"59 stand-in runs: wavesmith {min(ours):.3f} s, kuibit {min(theirs):.3f} s, ", end="")
    print(f"{min(theirs) / min(ours):.2f} times faster (target: 2)")
    print(f"  difference from kuibit: {difference_from_kuibit(python, scratch, folders, radius):.1e}")
    for folder in sorted(data.glob("formats/einstein-toolkit-*")) if data else ():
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
        modes = ws.open_run(file).modes
        worst = max(
            np.abs(ours - theirs.ndarray[:, theirs.index(*mode)]).max() for mode, ours in modes.items()
        )
        print(f"difference from sxs, {file.parent.name if file != whole else 'legacy'}: {worst:.1e}")
    stated = sxs.Metadata.from_file(legacy.with_name("metadata"), cache_json=False)
    ours = np.array(list(ws.open_run(legacy).parameters.values())[:7])
    expected = [
        stated.reference_mass1 / stated.reference_mass2,
        *stated.reference_dimensionless_spin1,
        *stated.reference_dimensionless_spin2,
    ]
    print(f"difference from sxs, legacy metadata: {np.abs(ours - expected).max():.1e}")


def beside_lal(data: Path, scratch: Path) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from catalog.lal_reference import from_lal, summed

    for file in [data / "formats/lvcnr/GT0001.h5", *sorted(data.glob("catalogs/boson-stars/*.h5"))]:
        times, theirs, _ = from_lal(shutil.copyfile(file, scratch / "lal.h5"), 1.1, 0.7)
        run = ws.open_run(file)
        ours = summed(run.mirror_image() if run.mirrored else run, times, 1.1, 0.7)
        print(
            f"difference from LAL, {file.name}: {np.linalg.norm(ours - theirs) / np.linalg.norm(theirs):.1e}"
        )


def chirp(samples: int, m: int) -> np.ndarray:
    """Rows of (t, Re, Im) of an inspiral that peaks 100 M before its end."""
    times = 0.5 * np.arange(samples)
    to_peak = np.hypot(np.minimum(times - times[-1] + 100, 0), 10)
    series = to_peak**-0.25 * np.exp(-0.15j * m * np.cumsum(to_peak**-0.375)) / m**2
    series *= np.exp(-0.09 * np.maximum(times - times[-1] + 100, 0))
    return np.column_stack([times, series.real, series.imag])


def write_sxs_catalog(folder: Path, runs: int, samples: int) -> None:
    for index in range(runs):
        (run := folder / f"run{index}").mkdir(parents=True)
        (run / "metadata.json").write_text(
            json.dumps({"reference_mass1": 1 + index / 200, "reference_mass2": 1})
        )
        file = run / "rhOverM_Asymptotic_GeometricUnits.h5"
        if index:
            file.hardlink_to(folder / "run0" / file.name)
            continue
        with h5py.File(file, "w") as opened:
            for ell, m in [(2, 1), (2, 2), (3, 2), (3, 3), (4, 3), (4, 4)]:
                for signed in (m, -m):
                    opened[f"Extrapolated_N2.dir/Y_l{ell}_m{signed}.dat"] = chirp(samples, signed)


def growth(scratch: Path) -> None:
    def report(title: str, call: str, path: Path, more: str = "") -> None:
        seconds, mebibytes = measure(sys.executable, WAVESMITH, f"{call}({str(path)!r}{more})")
        print(f"  {title:<58}{seconds:7.2f} s{mebibytes:7.0f} MiB")

    print("growth with size:")
    for runs, samples in [(134, 4000), (1338, 4000), (134, 40_000), (13_380, 400)]:
        write_sxs_catalog(folder := scratch / f"sxs-{runs}-{samples}", runs, samples)
        report(f"{runs} legacy SXS runs, 12 modes of {samples} samples", "open_catalog", folder)
    for runs in (59, 590):
        report(
            f"{runs} Einstein Toolkit runs",
            "open_catalog",
            ws.write_stand_in(scratch / f"et-{runs}", runs=runs),
        )
    for samples in (100_000, 1_000_000):
        np.savetxt(file := scratch / "mp_psi4_l2_m2_r1.00.asc", chirp(samples, 2))
        report(f"one ASCII mode of {samples} samples", "open_run", file)
    for seconds in (32, 320, 4096):
        noise = np.random.default_rng(0).normal(0, 1e-21, seconds * 4096)
        with h5py.File(scratch / "strain.hdf5", "w") as opened:
            opened.create_dataset("strain/Strain", data=noise, chunks=(2048,), compression="gzip")
            opened["strain/Strain"].attrs.update(Xstart=1126259446, Xspacing=1 / 4096)
        report(f"{seconds} s of strain at 4096 Hz, HDF5", "read_strain", scratch / "strain.hdf5", ", 'H1'")
        if seconds < 4096:
            np.savetxt(file := scratch / f"H-H1_X-1126259446-{seconds}.txt", noise)
            report(f"{seconds} s of strain at 4096 Hz, text", "read_strain", file, ", 'H1'")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kuibit_python", help="the interpreter of an environment that has kuibit")
    parser.add_argument(
        "--data", type=Path, help="the folder of real data, for the checks against sxs and LAL"
    )
    parser.add_argument("--no-growth", action="store_true", help="leave out the large inputs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, data = Path(name), options.data and options.data.resolve()
        beside_kuibit(options.kuibit_python, scratch, data)
        if data:
            beside_sxs(data, scratch)
            beside_lal(data, scratch)
        if not options.no_growth:
            growth(scratch)


if __name__ == "__main__":
    main()
