"""Leave-one-out accuracy on real simulations, beside arby and the Proca paper's recipe. Needs `arby`.

Each interior run is left out, and every model is built again from nothing. With `--networks`, the paper's
four architectures are also tested on the synthetic stand-in.
"""

import sys
import tempfile
from pathlib import Path

import arby
import numpy as np

import wavesmith as ws
from benchmarks.common import DATA
from wavesmith.surrogate.held_out import amplitude_error
from wavesmith.surrogate.prepare.orientation import best_rotation
from wavesmith.surrogate.prepare.preparation import prepare
from wavesmith.surrogate.prepare.request import BuildRequest
from wavesmith.waveform.harmonics import harmonic
from wavesmith.waveform.modes import label, rotated, with_partners

CATALOGS = {"sxs-nonspinning": (-2700, 90), "gatech-nonspinning": (-700, 90)}


def with_arby(times, ratios, rows, ratio):
    phase = np.unwrap(np.angle(rows))
    parts = (np.abs(rows), phase - phase[:, [np.abs(times).argmin()]])
    amplitude, phase = (
        arby.ReducedOrderModel(part, times, ratios, poly_deg=3).surrogate(ratio) for part in parts
    )
    return amplitude * np.exp(1j * phase)


def summed(modes):
    """As seen at an inclination of pi/3, so that the modes' relative phases count."""
    return sum(harmonic(mode, np.pi / 3, 0.0) * series for mode, series in with_partners(modes).items())


def line(name, values):
    print(f"  {name:28} median {np.median(values):.2e}  worst {np.max(values):.2e}", flush=True)


def leave_one_out(name, window):
    catalog = ws.open_catalog(DATA / "catalogs" / name)
    truth, _ = prepare(catalog, BuildRequest(window=window))
    ratios, found, estimates, amplitudes = truth.points[:, 0], {}, [], []
    for index in range(1, len(ratios) - 1):
        rest, others = catalog.without(truth.names[index]), np.arange(len(ratios)) != index
        modes = {mode: rows[index] for mode, rows in truth.modes.items()}
        model = ws.build(rest, window=window)
        predicted = model.modes(mass_ratio=ratios[index])
        angle = best_rotation({mode: predicted[mode][None] for mode in modes}, modes)[0]
        pairs = {f"auto {label(mode)}": (predicted[mode], modes[mode]) for mode in modes}
        pairs["auto, summed at pi/3"] = (
            summed({mode: rotated(mode, predicted[mode], angle) for mode in modes}),
            summed(modes),
        )
        pairs["arby (2,2)"] = (
            with_arby(truth.times, ratios[others], truth.modes[2, 2][others], ratios[index]),
            modes[2, 2],
        )
        paper = ws.build(rest, "svd", modes=[(2, 2)], window=window, keep=rest.names)
        pairs["the paper's recipe (2,2)"] = paper.modes(mass_ratio=ratios[index])[2, 2], modes[2, 2]
        if len(modes) == 1:
            del pairs["auto, summed at pi/3"]
        for key, pair in pairs.items():
            found.setdefault(key, []).append(ws.mismatch(*pair))
        estimates.append(model.error(mass_ratio=ratios[index]))
        missed = amplitude_error(predicted[2, 2], modes[2, 2])
        amplitudes.append(missed / model.amplitude_error(mass_ratio=ratios[index]))
        assert not model.provenance["left_out"], model.provenance["left_out"]
    print(f"{name}, {window[0]} to {window[1]} M")
    for key, values in found.items():
        line(key, values)
    ratio = np.divide(found["auto (2,2)"], estimates)
    print(f"  over the error bar: median {np.median(ratio):.2f}; {np.mean(ratio < 3):.0%} below 3")
    print(
        f"  in amplitude: median {np.median(amplitudes):.2f}; {np.mean(np.less(amplitudes, 3)):.0%} below 3"
    )


def architectures():
    with tempfile.TemporaryDirectory() as folder:
        study = ws.compare(
            ws.write_stand_in(Path(folder) / "catalog"), networks=True, sweeps=False, modes=[(2, 2)]
        )
    print("The synthetic stand-in, interior test runs, (2,2)")
    for method, each in study.summary["methods"].items():
        line(method, [row["mismatch"]["(2,2)"] for row in each["test"] if not row["extrapolated"]])


if __name__ == "__main__":
    for case in CATALOGS.items():
        leave_one_out(*case)
    if "--networks" in sys.argv:
        architectures()
