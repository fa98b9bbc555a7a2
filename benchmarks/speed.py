"""Whole commands and Python calls, each beside its peer in the same run. Needs `bilby`, `pycbc` and `arby`.

The unit for inference is one likelihood call of the Proca paper's recipe in Bilby: cubic `interp1d`, a
matrix product, resampling and an FFT, for three detectors and 8 s at 1024 Hz.
Usage: speed.py [inference] [building] [evaluation] [growth]
"""

import shutil
import sys
import tempfile
from pathlib import Path

import arby
import bilby
import lal
import numpy as np
from common import (
    DATA,
    GW150914,
    GW190521,
    command_cost,
    event_options,
    interferometers,
    process_cost,
    seconds,
)
from scipy.interpolate import interp1d

import wavesmith as ws
from wavesmith.surrogate.preparation import prepare

SOURCE = {"total_mass": 259.0, "luminosity_distance": 550.0, "theta_jn": 0.8, "phase": 1.0, "omega": 0.8875}
SKY = {"ra": 3.3, "dec": 0.6, "psi": 0.5, "geocent_time": GW190521["time"]}


def row(work, ours_s, peer_s=None, gib=None, calls_s=None):
    cells = [f"{work:58}", f"{ours_s:8.2f} s" if ours_s > 0.1 else f"{ours_s * 1e6:7.0f} us"]
    cells += [f"{gib:5.2f} GiB"] if gib else []
    cells += [f"{peer_s / ours_s:6.1f} times the peer's speed"] if peer_s else []
    cells += [f"{ours_s / calls_s:7.0f} calls"] if calls_s else []
    print("  ".join(cells), flush=True)


class PaperRecipe:
    """As a careful reader of the paper would write it."""

    def __init__(self, catalog):
        self.training, _ = prepare(catalog, "svd")
        self.parts = {}
        for mode, rows in self.training.modes.items():
            basis = np.linalg.svd(rows, full_matrices=False)[2][:10]
            self.parts[mode] = (
                interp1d(self.training.points[:, 0], rows @ basis.conj().T, "cubic", axis=0),
                basis,
            )

    def modes(self, omega):
        return {mode: spline(omega) @ basis for mode, (spline, basis) in self.parts.items()}

    def polarizations(self, frequencies, total_mass, luminosity_distance, theta_jn, phase, omega):
        modes = self.modes(omega)
        modes[2, -2] = modes[2, 2].conj()
        psi4 = sum(
            series * lal.SpinWeightedSphericalHarmonic(theta_jn, np.pi / 2 - phase, -2, *mode)
            for mode, series in modes.items()
        )
        mass_s, size = total_mass * lal.MTSUN_SI, 2 * (len(frequencies) - 1)
        times = np.fft.fftfreq(size, frequencies[1])
        series = interp1d(self.training.times * mass_s, psi4, "cubic", bounds_error=False, fill_value=0)(
            times
        )
        factor = -lal.C_SI * times[1] / (mass_s * luminosity_distance * 1e6 * lal.PC_SI)
        factor /= (2 * np.pi * np.maximum(frequencies, frequencies[1])) ** 2
        return {"plus": np.fft.rfft(series.real) * factor, "cross": -np.fft.rfft(series.imag) * factor}


def likelihood_call_s(recipe, model):
    network = ws.infer(model, **GW190521, duration=8, f_max=511, samples=100).network
    generator = bilby.gw.WaveformGenerator(
        8,
        1024,
        frequency_domain_source_model=recipe.polarizations,
        parameter_conversion=bilby.gw.conversion.identity_map_conversion,
    )
    likelihood, random = (
        bilby.gw.GravitationalWaveTransient(interferometers(network, 1024), generator),
        np.random.default_rng(0),
    )
    return seconds(
        lambda: likelihood.log_likelihood_ratio(SOURCE | SKY | {"omega": random.uniform(0.8, 0.93)}),
        calls=300,
    )


def infer_cost(folder, model, event, *options, **keywords):
    line = ("infer", folder / model, "-o", folder / "result", *event_options(event), *options)
    return command_cost(*line, **{"repeats": 3} | keywords)


def inference(folder, recipe, model):
    call_s = likelihood_call_s(recipe, model)
    row("a likelihood call of the paper's recipe in Bilby", call_s)
    ws.build(DATA / "catalogs/sxs-nonspinning").save(folder / "sxs.h5")
    ws.build(DATA / "catalogs/gatech-nonspinning").save(folder / "gatech.h5")
    ws.build(approximant="IMRPhenomTHM").save(folder / "phenom.h5")
    ws.build(ws.write_stand_in(folder / "unequal", runs=150, unequal_masses=True)).save(folder / "unequal.h5")
    for name, event, title in (
        ("model.h5", GW190521, "stand-in, GW190521"),
        ("sxs.h5", GW150914, "SXS, GW150914"),
        ("gatech.h5", GW150914, "Georgia Tech (12 modes), GW150914"),
        ("unequal.h5", GW190521, "unequal-mass stand-in, GW190521"),
        ("phenom.h5", GW150914, "IMRPhenomTHM (q, spin), GW150914"),
    ):
        wall_s, gib = infer_cost(folder, name, event, "--no-report")
        row(f"infer --no-report: {title}", wall_s, gib=gib, calls_s=call_s)
        row(
            "  the same in Python",
            seconds(lambda n=name, e=event: ws.infer(folder / n, **e), 1),
            calls_s=call_s,
        )
    row("infer with its report: stand-in, GW190521", infer_cost(folder, "model.h5", GW190521, repeats=1)[0])
    cold = {"repeats": 1, "NUMBA_CACHE_DIR": str(folder / "kernels")}
    row(
        "infer --no-report, compiling its kernels",
        infer_cost(folder, "model.h5", GW190521, "--no-report", **cold)[0],
    )
    shutil.rmtree(folder / "kernels")
    row("demo, compiling its kernels", command_cost("demo", "-o", folder / "demo", **cold)[0])
    row(
        "recover, 30 injections",
        command_cost("recover", folder / "model.h5", folder / "catalog", "-o", folder / "campaign")[0],
    )


def building(folder, recipe, model):
    ws.write_stand_in(folder / "large", runs=800, unequal_masses=True)
    for name, title in (("catalog", "59 runs"), ("large", "800 runs, two parameters")):
        wall_s, gib = command_cost("build", folder / name, "-o", folder / "built.h5")
        row(f"build: {title}", wall_s, gib=gib)
    row("  59 runs in Python", seconds(lambda: ws.build(folder / "catalog"), 1))
    row(
        "compare, with its report",
        command_cost("compare", folder / "catalog", "-o", folder / "comparison")[0],
    )
    row("suggest -n 5: 800 runs", command_cost("suggest", folder / "built.h5")[0])
    row("--help", command_cost("--help", repeats=5)[0])
    row("import wavesmith", process_cost("-c", "import wavesmith")[0])


def evaluation(folder, recipe, model):
    from pycbc.filter import optimized_match
    from pycbc.types import TimeSeries

    training, svd = recipe.training, ws.build(folder / "catalog", "svd")
    parts = [part for rows in training.modes.values() for part in (rows.real, rows.imag) if part.any()]
    roms = [
        arby.ReducedOrderModel(part.copy(), training.times, training.points[:, 0], greedy_tol=1e-6)
        for part in parts
    ]
    many, frequencies = np.linspace(0.8, 0.93, 1000), np.arange(4097) / 8
    for title, each in (("auto", model), ("svd", svd)):
        for omega, calls in ((0.8875, 500), (many, 1)):
            peers = (lambda o=omega: recipe.modes(o), lambda o=omega: [rom.surrogate(o) for rom in roms])
            ours_s = seconds(lambda m=each, o=omega: m.modes(omega=o), calls=calls)
            row(
                f"modes, {title} ({len(each.times)} samples), {np.size(omega)} points",
                ours_s,
                min(seconds(peer, calls=calls) for peer in peers),
            )
        ours_s = seconds(lambda m=each: m.polarizations(frequencies, **SOURCE), calls=200)
        row(
            f"polarizations, {title}, 8 s at 1024 Hz",
            ours_s,
            seconds(lambda: recipe.polarizations(frequencies, **SOURCE), calls=200),
        )

    first, second = model.modes(omega=many)[2, 2], model.modes(omega=many[::-1])[2, 2]
    pairs = [
        [TimeSeries(np.pad(each.real, (0, 2048 - len(each))), 0.5) for each in pair]
        for pair in zip(first, second, strict=True)
    ]
    peer_s = seconds(lambda: [optimized_match(*pair) for pair in pairs], 1)
    row("mismatch of 1,000 pairs", seconds(lambda: ws.mismatch(first, second)), peer_s)


def growth(folder, recipe, model):
    for title, options in (
        ("masses of 200 to 300", ("--mass", 200, 300)),
        ("ten times the mass range", ("--mass", 100, 1100)),
        ("ten times the samples", ("--mass", 200, 300, "--samples", 50_000)),
        ("four times the segment", ("--mass", 200, 300, "--duration", 16)),
    ):
        wall_s, gib = infer_cost(folder, "model.h5", GW190521, "--no-report", *options, repeats=1)
        row(f"infer --no-report: {title}", wall_s, gib=gib)


def main(wanted):
    bilby.core.utils.logger.setLevel("ERROR")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        catalog = ws.open_catalog(ws.write_stand_in(folder / "catalog"))
        model = ws.build(catalog)
        model.save(folder / "model.h5")
        for section in (inference, building, evaluation, growth):
            if section.__name__ in wanted or not wanted:
                section(folder, PaperRecipe(catalog), model)


if __name__ == "__main__":
    main(sys.argv[1:])
