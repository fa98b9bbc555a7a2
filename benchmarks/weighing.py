"""`weigh`: false discoveries, power, the real events, and its cost.

Usage: python -m benchmarks.weighing [false] [transients] [power] [events] [cost]. Output goes to ./weighings.
"""

import csv
import os
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

import wavesmith as ws
from benchmarks.common import DATA, GW150914, GW190521, event_options
from benchmarks.exotic.known import long_lived_remnants
from benchmarks.speed.timing import command_cost
from wavesmith.commands.workers import run_tasks
from wavesmith.inference.simulation import as_strains, inject, model_spectra, silent_network, with_noise
from wavesmith.sources.approximant import Approximant
from wavesmith.sources.single_run import source_of

FOLDER, GPS, SAMPLES = Path("weighings"), 1242442967.4, 200
MAKERS = ("IMRPhenomTPHM", "IMRPhenomXO4a", "SEOBNRv4PHM", "NRSur7dq2")


def stand_in():
    if not (file := FOLDER / "stand-in.h5").exists():
        ws.build(ws.write_stand_in(FOLDER / "stand-in")).save(file)
    return file


def observed(source, parameters, snr, random, noise=True):
    """The keywords of `weigh` for a signal from a random direction, in three detectors."""
    angles = {
        "theta_jn": np.arccos(random.uniform(-1, 1)),
        "phase": random.uniform(0, 2 * np.pi),
        "psi": random.uniform(0, np.pi),
        "ra": random.uniform(0, 2 * np.pi),
        "dec": np.arcsin(random.uniform(-1, 1)),
        "geocent_time": GPS + random.uniform(-0.03, 0.03),
    }
    network = silent_network(model_spectra(), GPS, 32.0, f_max_hz=500.0)
    network, _ = inject(source, with_noise(network, random) if noise else network, angles | parameters, snr)
    return {"time": GPS, "strain": as_strains(network, 1024, 16.0), "psd": model_spectra()}


def black_holes(index):
    """High, tilted and unequal spins, at masses that the boson stars and the stand-in both reach."""
    random, name = np.random.default_rng([15, index]), MAKERS[index % len(MAKERS)]
    ratio, spin = (2.0, 0.8) if name == "NRSur7dq2" else (5.0, 0.95)
    mass = float(np.exp(random.uniform(np.log(70), np.log(350))))
    parameters = {"total_mass": mass, "mass_ratio": ratio ** random.random()}
    parameters |= {"a_1": random.uniform(0.6, spin), "a_2": random.uniform(0, spin)}
    parameters |= {f"tilt_{body}": np.arccos(random.uniform(-1, 1)) for body in "12"}
    parameters |= {name: random.uniform(0, 2 * np.pi) for name in ("phi_12", "phi_jl")}
    start_hz = min(10.0, 1800 / mass)
    source = Approximant(name, 20.0 if name == "NRSur7dq2" else start_hz, start_hz)
    snr = random.uniform(10, 40)
    return f"{name}, M = {mass:.0f}, SNR {snr:.0f}", observed(source, parameters, snr, random)


def _line(title, weighing):
    sides = ", ".join(f"{each['best_snr']:.1f} {each['verdict']}" for each in weighing.sides[:2])
    print(f"{title}: {weighing}; SNR {sides}{'' if weighing.converged else '; NOT converged'}", flush=True)


def _false(index):
    title, data = black_holes(index)
    found = {}
    for name, model in (("stand-in", stand_in()), ("boson stars", DATA / "catalogs/boson-stars")):
        weighing = ws.weigh(model, **data, samples=SAMPLES, seed=index)
        _line(f"{index}, {title}, {name}", weighing)
        found[name] = (weighing.verdict, weighing.log_bayes_factor_range[0])
    return found


def _all(function, count):
    outcomes = [
        each
        for _, each in run_tasks({str(index): partial(function, index) for index in range(count)}, None, None)
    ]
    print("failed:", [each["error"] for each in outcomes if "error" in each])
    return [each for each in outcomes if "error" not in each]


def false():
    os.environ["LAL_DATA_PATH"] = str(DATA / "models")
    stand_in()
    outcomes = _all(_false, 40)
    for name in outcomes[0]:
        verdicts, lows = zip(*(each[name] for each in outcomes), strict=True)
        print(f"{name}: {dict(Counter(verdicts))}; the highest low end is {max(lows):.1f}")


def remnant_run(lifetime):
    """A merger that leaves a star, which pulsates as it rings for hundreds of M."""
    times = np.arange(-250.0, 1400.0)
    mode = long_lived_remnants(times, (lifetime, 0.8, lifetime), (0.6, 0.6, 0.0), 1)
    return ws.Run.from_arrays(
        f"{lifetime:.4f}", times, {(2, 2): mode}, "strain", {"lifetime": lifetime}, synthetic=True
    )


def remnant_model(runs=24):
    return ws.build(ws.Catalog.from_runs([remnant_run(each) for each in np.linspace(0.8, 1, runs)]))


def _power(model, index):
    """Each signal is a new run. The match is the black holes' best SNR over the model's."""
    draws = np.random.default_rng([16, index]).uniform([0.8, 100], [1, 250])
    given = (source_of(remnant_run(draws[0])), {"total_mass": draws[1]}, 30.0)
    weighing = ws.weigh(model, **observed(*given, np.random.default_rng(index)), samples=SAMPLES)
    _line(str(index), weighing)
    model_snr, rival_snr = (each["best_snr"] for each in weighing.sides[:2])
    return {"verdict": weighing.verdict, "match": rival_snr / model_snr}


def power():
    outcomes = _all(partial(_power, remnant_model()), 20)
    matches = [each["match"] for each in outcomes]
    print(
        dict(Counter(each["verdict"] for each in outcomes)),
        f"matches {min(matches):.2f} to {max(matches):.2f}",
    )


def _table(name):
    with (DATA / "events" / name).open() as file:
        return list(csv.DictReader(file))


def event_rows():
    rows = {
        each["event"]: {"time": each["trigger_gps"]}
        | {name: DATA / "events" / each["event"] / f"{name}.hdf5" for name in each["detectors"].split()}
        for each in _table("index.csv")
    }
    for name, event in (("GW150914", GW150914), ("GW190521", GW190521)):
        rows[name] = {
            "time": event["time"],
            **event["strain"],
            **{f"{key}_psd": file for key, file in event.get("psd", {}).items()},
        }
    return rows


def _ranked(name, rows, *options):
    with (table := FOLDER / f"{name}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["event", "time", "H1", "L1", "V1", "H1_psd", "L1_psd", "V1_psd"])
        writer.writeheader()
        writer.writerows({"event": event} | row for event, row in rows.items())
    seconds, _ = command_cost("weigh", stand_in(), "--events", table, "-o", FOLDER / name, *options)
    print(f"{len(rows)} {name} in {seconds:.0f} s; see {FOLDER / name / 'report.html'}")


def events():
    _ranked("events", event_rows())


def transients():
    rows = event_rows()
    found = {
        f"{each['detector']} {each['gps']}": rows[each["event"]] | {"time": each["gps"]}
        for each in _table("transients.csv")
    }
    _ranked("transients", found, "--samples", SAMPLES, "--no-report")


def cost():
    """Whole commands, with their pages."""
    for name, model, event in (
        ("GW190521", stand_in(), GW190521),
        ("GW150914", DATA / "catalogs/boson-stars", GW150914),
    ):
        lines = (("infer", model), ("infer", "IMRPhenomXPHM"), ("weigh", model))
        seconds = [
            np.median(
                [
                    command_cost(*line, *event_options(event), "--seed", seed, "-o", FOLDER / f"{name}-{at}")[
                        0
                    ]
                    for seed in range(3)
                ]
            )
            for at, line in enumerate(lines)
        ]
        print(f"{name}, {model.name}: {np.round(seconds, 1)} s; ratio {seconds[2] / sum(seconds[:2]):.2f}")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for part in sys.argv[1:] or ["false", "transients", "power", "events", "cost"]:
        globals()[part]()
