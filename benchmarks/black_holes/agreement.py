"""IMRPhenomXPHM against Bilby's likelihood, cogwheel's posterior, and the values of 4-OGC.

Usage: python -m benchmarks.black_holes.agreement [likelihood] [posterior] [events] [transients]
"""

import csv
import sys
from collections import Counter
from functools import partial

import numpy as np
from scipy.spatial.distance import jensenshannon

import wavesmith as ws
from benchmarks.black_holes.bilby_peer import detectors_from_files, differences
from benchmarks.common import DATA, GW150914, GW190521, interferometers
from benchmarks.speed.timing import header, once, row

MODEL = "IMRPhenomXPHM"
AS_COGWHEEL = {"mass": (150, 400), "f_ref": 11, "f_min": 11, "f_max": 512, "duration": 8}
COMPARED = ("chirp_mass", "chi_eff", "luminosity_distance")


def divergences(result):
    """Jensen-Shannon, in nat, over 30 bins."""
    theirs, found = (
        np.genfromtxt(DATA / "posteriors/GW190521_XPHM_cogwheel.csv", delimiter=",", names=True),
        {},
    )
    for name in theirs.dtype.names:
        both = theirs[name], result.posterior[name]
        edges = np.histogram_bin_edges(np.concatenate(both), 30)
        found[name] = float(jensenshannon(*(np.histogram(each, edges)[0] for each in both)) ** 2)
    return found


def likelihood():
    for name, event in (("GW190521", GW190521), ("GW150914", GW150914)):
        result = ws.infer(MODEL, **event)
        own = (
            detectors_from_files(event, result.settings)
            if "psd" in event
            else interferometers(result.network)
        )
        for multibanding in (False, True):
            gaps = np.abs(differences(own, result, 1000, multibanding))
            figures = f"median {np.median(gaps):.3f}, worst {gaps.max():.3f}, over 0.1: {np.sum(gaps > 0.1)}"
            print(f"{name}, 1000 samples, {multibanding=}: {figures}", flush=True)


def posterior():
    for seed in range(3):
        found = divergences(ws.infer(MODEL, **GW190521, **AS_COGWHEEL, seed=seed))
        print(f"seed {seed}:", ", ".join(f"{name} {value:.4f}" for name, value in found.items()), flush=True)


def _table(name):
    with (DATA / "events" / name).open() as file:
        return list(csv.DictReader(file))


def _strain(entry):
    return {name: DATA / "events" / entry["event"] / f"{name}.hdf5" for name in entry["detectors"].split()}


def events():
    header("Event", "Verdict", "ln B", "Segment", "Chirp mass", "Effective spin", "Distance, Mpc", "Time")
    inside = Counter()
    for entry in (each for each in _table("index.csv") if each["snr"]):
        seconds, result = once(
            partial(ws.infer, MODEL, time=float(entry["trigger_gps"]), strain=_strain(entry))
        )
        cells, held = [], []
        for name in COMPARED:
            median, lower, upper = (
                result.parameters[name]["median"],
                float(entry[f"{name}_lower"]),
                float(entry[f"{name}_upper"]),
            )
            held.append(lower <= median <= upper)
            shown = f"{median:.0f}" if name == "luminosity_distance" else f"{median:.2f}"
            cells.append(f"{shown if held[-1] else f'**{shown}**'} ({lower:g} to {upper:g})")
        inside.update(all=all(held), events=1, converged=result.converged)
        segment = f"{result.settings['duration']:g} s"
        row(
            entry["event"],
            result.verdict,
            f"{result.log_bayes_factor:.1f}",
            segment,
            *cells,
            f"{seconds:.0f} s",
        )
    print(dict(inside))


def transients():
    entries, verdicts = {each["event"]: each for each in _table("index.csv")}, Counter()
    for each in _table("transients.csv"):
        if each["event"] in entries:
            options = {"time": float(each["gps"]), "strain": _strain(entries[each["event"]]), "samples": 200}
            try:
                seconds, result = once(partial(ws.infer, MODEL, **options))
            except ws.InputError as error:
                print(each["gps"], error, flush=True)
                verdicts["refused"] += 1
                continue
            verdicts[result.verdict] += 1
            moved_s = result.settings["time"] - options["time"]
            print(each["gps"], result, f"moved {moved_s:.2f} s, {seconds:.0f} s", flush=True)
    print(dict(verdicts))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["likelihood", "posterior", "events", "transients"]:
        globals()[part]()
