"""`audit` on IMRPhenomTPHM runs in the legacy SXS layout, of which a tenth have a planted fault."""

import csv
from functools import partial

import h5py
import numpy as np

import wavesmith as ws
from benchmarks.audit.families import model_catalog
from benchmarks.audit.trials import plant
from benchmarks.common import DATA
from benchmarks.speed.timing import command_cost, duration, feature_header, feature_row
from wavesmith.report.audit import write_audit


def measure(inputs):
    feature_header()
    for count in (134, 1338):
        healthy = model_catalog(
            "IMRPhenomTPHM", DATA / "sxs-waldo-parameters.csv", inputs.folder, count, True
        )
        _write_catalog(plant(healthy, count // 10, 1000)[0], folder := inputs.folder / f"audit-{count}")
        peer = ""
        if count < 1000:
            waldo_s, _ = command_cost(
                "audit", folder, "-o", folder / "waldo", "--method", "waldo", "--epochs", 1
            )
            peer = f"`--method waldo` takes {duration(waldo_s)} for 1 of its 500 epochs"
        found = []
        audit = partial(lambda into, path: into.append(ws.audit(path)), found, folder)
        feature_row(f"`audit`, {count} runs", ("audit", folder, "-o", folder / "audit"), audit, peer)
        feature_row(
            f"its page alone, {len(found[0])} findings",
            None,
            partial(write_audit, found[0], folder / "audit"),
        )


def _write_catalog(catalog, folder):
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
