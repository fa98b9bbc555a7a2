"""`audit` on IMRPhenomTPHM runs in the legacy SXS layout, of which a tenth have a planted fault."""

import csv
from functools import partial

import wavesmith as ws
from benchmarks.audit.families import model_catalog
from benchmarks.audit.trials import plant
from benchmarks.common import DATA
from benchmarks.speed.inputs import SXS_FILE_NAME, write_sxs_modes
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
        line = ("audit", folder, "-o", folder / "audit")
        found = feature_row(f"`audit`, {count} runs", line, partial(ws.audit, folder), peer)
        feature_row(
            f"its page alone, {len(found)} findings", None, partial(write_audit, found, folder / "audit")
        )


def _write_catalog(catalog, folder):
    rows = []
    for run in catalog:
        (folder / run.name).mkdir(parents=True)
        write_sxs_modes(folder / run.name / SXS_FILE_NAME, run.times, run.modes)
        rows.append({"path": run.name, **run.parameters, **run.metadata, "synthetic": "true"})
    with (folder / "catalog.csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
