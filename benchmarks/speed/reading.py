"""Opening catalogs beside kuibit, and how reading grows with the runs and the samples."""

import json
import subprocess
import sys

import h5py
import numpy as np

import wavesmith as ws
from benchmarks.audit.families import PAPER_MODES
from benchmarks.reader_agreement import KUIBIT
from benchmarks.speed.inputs import SXS_FILE_NAME, as_columns, write_sxs_modes
from benchmarks.speed.timing import (
    allocated_bytes,
    duration,
    feature_header,
    feature_row,
    header,
    in_turns,
    row,
    size,
)
from wavesmith.detector.files.strain import read_strain
from wavesmith.waveform.modes import completed_modes

# kuibit needs an environment of its own, so both readers are timed in new processes, after their imports.
_TIMER = """
import timeit
print(min(timeit.repeat(lambda: {statement}, number=1, repeat=3)))
"""


def measure(inputs):
    feature_header()
    for name in ("stand-in", "590 runs"):
        folder = inputs.catalog(name)
        title = f"`info`, {len(ws.open_catalog(folder))} Einstein Toolkit runs"
        feature_row(
            title, ("info", folder), lambda f=folder: ws.open_catalog(f), _beside_kuibit(inputs, folder), 3
        )
    for runs, samples in [(134, 4000), (1338, 4000), (134, 40_000)]:
        _write_sxs_catalog(folder := inputs.folder / f"sxs-{runs}-{samples}", runs, samples)
        title = f"`info`, {runs} legacy SXS runs, 12 modes of {samples} samples"
        feature_row(title, ("info", folder), lambda f=folder: ws.open_catalog(f))
    for samples in (100_000, 1_000_000):
        times = 0.5 * np.arange(samples)
        np.savetxt(file := inputs.folder / "mp_psi4_l2_m2_r1.00.asc", as_columns(times, _chirp(times, 2)))
        feature_row(
            f"`info`, one ASCII mode of {samples:,} samples", ("info", file), lambda f=file: ws.open_run(f)
        )

    header("Strain at 4096 Hz", "In Python", "Allocated")
    for seconds, suffix in ((32, "hdf5"), (320, "hdf5"), (4096, "hdf5"), (32, "txt"), (320, "txt")):
        _write_strain(file := inputs.folder / f"H-H1_X-1126259446-{seconds}.{suffix}", seconds)

        def read(file=file):
            return read_strain(file, "H1")

        row(f"{seconds} s, .{suffix}", duration(*in_turns(read, repeats=3)), size(allocated_bytes(read)))


def _beside_kuibit(inputs, folder):
    if not inputs.kuibit_python:
        return "kuibit was not given"
    catalog = ws.open_catalog(folder)
    ours = "from wavesmith import open_catalog" + _TIMER.format(statement=f"open_catalog({str(folder)!r})")
    theirs = KUIBIT + _TIMER.format(
        statement=f"read({[str(run.path) for run in catalog]}, {catalog[0].radius})"
    )
    ours_s, theirs_s = np.median(
        [
            [
                float(subprocess.check_output([python, "-W", "ignore", "-c", script]))
                for python, script in ((sys.executable, ours), (inputs.kuibit_python, theirs))
            ]
            for _ in range(5)
        ],
        axis=0,
    )
    return f"kuibit takes {theirs_s / ours_s:.2f} times as long"


def _chirp(times, m):
    """An inspiral that peaks 100 M before its end."""
    to_peak = np.hypot(np.minimum(times - times[-1] + 100, 0), 10)
    series = to_peak**-0.25 * np.exp(-0.15j * m * np.cumsum(to_peak**-0.375)) / m**2
    series *= np.exp(-0.09 * np.maximum(times - times[-1] + 100, 0))
    return series


def _write_sxs_catalog(folder, runs, samples):
    """The runs are links to one file, so a cold disk would add its own time."""
    for index in range(runs):
        (run := folder / f"run{index}").mkdir(parents=True)
        (run / "metadata.json").write_text(
            json.dumps({"reference_mass1": 1 + index / 200, "reference_mass2": 1})
        )
        file = run / SXS_FILE_NAME
        if index:
            file.hardlink_to(folder / "run0" / file.name)
        else:
            times = 0.5 * np.arange(samples)
            write_sxs_modes(
                file, times, {mode: _chirp(times, mode[1]) for mode in completed_modes(PAPER_MODES)}
            )


def _write_strain(file, seconds):
    noise = np.random.default_rng(0).normal(0, 1e-21, seconds * 4096)
    if file.suffix == ".txt":
        np.savetxt(file, noise)
        return
    with h5py.File(file, "w") as opened:
        opened.create_dataset("strain/Strain", data=noise, chunks=(2048,), compression="gzip")
        opened["strain/Strain"].attrs.update(Xstart=1126259446, Xspacing=1 / 4096)
