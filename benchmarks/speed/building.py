"""`build`, `compare` and `suggest`, the networks' training, and starting up."""

from functools import partial

import torch

import wavesmith as ws
from benchmarks.speed.peers import arby_models
from benchmarks.speed.timing import duration, feature_header, feature_row, once, process_cost, row, size
from wavesmith.report.method_study import write_report
from wavesmith.surrogate.prepare.preparation import prepare
from wavesmith.surrogate.prepare.request import BuildRequest

_CATALOGS = {
    "sxs-nonspinning": "22 SXS runs",
    "stand-in": "59 runs",
    "590 runs": "590 runs",
    "800 unequal": "800 runs with two parameters",
}


def measure(inputs):
    output = inputs.folder / "built.h5"
    feature_header()
    for name, title in _CATALOGS.items():
        folder = inputs.catalog(name)
        peer = _bare_fits(ws.open_catalog(folder)) if "unequal" not in name else ""
        feature_row(f"`build`, {title}", ("build", folder, "-o", output), partial(ws.build, folder), peer)
        if name in ("stand-in", "800 unequal"):
            feature_row("`suggest -n 5` on those", ("suggest", output), partial(ws.suggest, output))
    for name in ("stand-in", "590 runs"):
        folder, pages = inputs.catalog(name), inputs.folder / "comparison"
        compare = partial(ws.compare, folder, output=pages)
        study = feature_row(f"`compare`, {_CATALOGS[name]}", ("compare", folder, "-o", pages), compare)
        page = partial(
            write_report, study.summary, study.paper_training, study.paper_fit, study.example, pages
        )
        feature_row("its page alone", None, page)

    devices = {"CPU": {"CUDA_VISIBLE_DEVICES": ""}} | ({"GPU": {}} if torch.cuda.is_available() else {})
    for method in ("mlp", "autoencoder"):
        for device, environment in devices.items():
            line = ("build", inputs.catalog("stand-in"), "-o", output, "--method", method, "--modes", "2,2")
            feature_row(f"`build --method {method}`, 59 runs, one mode, {device}", line, **environment)

    feature_row("`--help`", ("--help",), repeats=5)
    seconds, peak = process_cost("-c", "import wavesmith")
    row("`import wavesmith`, with Python's start", duration(seconds), size(peak), "", "")
    for title in ("compiling", "once compiled"):
        line = ("demo", "-o", inputs.folder / title)
        feature_row(f"`demo`, {title}", line, NUMBA_CACHE_DIR=str(inputs.folder / "kernels"))


def _bare_fits(catalog):
    """No peer reads, audits, aligns or cross-validates, so this is a floor and no rival."""
    training, _ = prepare(catalog, BuildRequest())
    return f"arby's one fit to aligned arrays takes {duration(once(partial(arby_models, training))[0])}"
