"""Wall time and peak memory of `wavesmith audit`, reading and the page included, as the catalog grows.

    python benchmarks/audit/speed.py --data ../shared/data --cache CACHE

The runs are IMRPhenomTPHM waveforms in the legacy SXS layout, of which a tenth have a planted fault.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from families import model_catalog
from trials import plant

import wavesmith as ws


def write_catalog(catalog: ws.Catalog, folder: Path) -> None:
    rows = []
    for run in catalog:
        (folder / run.name).mkdir(parents=True)
        with h5py.File(folder / run.name / "rhOverM_Asymptotic_GeometricUnits.h5", "w") as file:
            for (ell, m), series in run.modes.items():
                columns = np.column_stack([run.times, series.real, series.imag])
                file[f"Extrapolated_N2.dir/Y_l{ell}_m{m}.dat"] = columns
        rows.append({"path": run.name, **run.parameters, **run.metadata, "synthetic": "true"})
    with (folder / "catalog.csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def measure(folder: Path) -> tuple[float, float, float]:
    """Wall and processor time in seconds, and peak memory in GB."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "wavesmith", "audit", str(folder), "-o", str(folder / "audit")]
    _, status, usage = os.wait4(subprocess.Popen(line, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, "the audit failed"
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--runs", type=int, nargs="*", default=[134, 1338])
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        table, count = arguments.data / "sxs-waldo-parameters.csv", arguments.runs[0]
        catalog = model_catalog("IMRPhenomTPHM", table, arguments.cache, count, remnant=True)
        write_catalog(plant(catalog, count // 10, 1000)[0], arguments.write)
        return
    for count in arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            # Another process writes it, since a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, *sys.argv, "--runs", str(count), "--write", folder], check=True)
            print(
                "{} runs: {:.1f} s wall, {:.1f} s of processor, {:.2f} GB".format(
                    count, *measure(Path(folder))
                )
            )


if __name__ == "__main__":
    main()
