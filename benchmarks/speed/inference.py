"""`infer` and `recover`, counted in calls of Bilby's likelihood with the Proca paper's recipe."""

from functools import partial

import numpy as np

import wavesmith as ws
from benchmarks.common import GW150914, GW190521, event_options
from benchmarks.speed.peers import SOURCE, likelihood_call
from benchmarks.speed.timing import duration, feature_header, feature_row, in_turns
from wavesmith.commands.demo import strain_file
from wavesmith.inference.hypotheses import Surrogate
from wavesmith.inference.simulation import as_strains, inject, model_spectra, silent_network, with_noise
from wavesmith.report import campaign, inference

_CASES = (
    ("stand-in, GW190521", "stand-in", GW190521, 5),
    ("SXS, GW150914", "sxs-nonspinning", GW150914, 3),
    ("Georgia Tech with 12 modes, GW150914", "gatech-nonspinning", GW150914, 3),
    ("the same on GW190521", "gatech-nonspinning", GW190521, 3),
    ("two-parameter stand-in, GW190521", "unequal", GW190521, 3),
    ("IMRPhenomTHM with 10 modes, q and spin, GW150914", "phenom", GW150914, 1),
    ("the same on GW190521", "phenom", GW190521, 1),
    ("stand-in, noise alone", "stand-in", GW190521 | {"time": GW190521["time"] + 4}, 3),
    ("SXS, noise alone", "sxs-nonspinning", GW150914 | {"time": GW150914["time"] + 6}, 3),
)
_GROWTH = (
    ("stand-in, generated data, 4 s, masses of 200 to 300", {}),
    ("ten times the mass range", {"mass": (100, 1100)}),
    ("ten times the samples", {"samples": 50_000}),
    ("ten times the segment", {"duration": 40}),
)


def measure(inputs):
    stand_in, folder = inputs.model("stand-in"), inputs.folder / "result"
    network = ws.infer(stand_in, **GW190521, duration=8, f_max=511, samples=100).network
    [call_s] = in_turns(likelihood_call(inputs.recipe, network), calls=300)
    print(f"\nOne call took {duration(call_s)}.")

    def calls(command_s):
        return f"{float(f'{command_s / call_s:.2g}'):,.0f}"

    def infer_row(title, model, event, repeats, **options):
        words = [word for name, value in options.items() for word in (f"--{name}", *np.atleast_1d(value))]
        line = ("infer", model, "-o", folder, "--no-report", *event_options(event), *words)
        feature_row(title, line, partial(ws.infer, model, **event, **options), calls, repeats)

    feature_header("Command in calls")
    for title, name, event, repeats in _CASES:
        infer_row(title, inputs.model(name), event, repeats)
    infer_row("the 59 runs themselves, GW190521", inputs.catalog("stand-in"), GW190521, 1)
    generated = _generated_event(ws.load_model(stand_in), inputs.folder)
    for title, options in _GROWTH:
        infer_row(title, stand_in, generated, 3, **{"mass": (200, 300)} | options)

    line = ("infer", stand_in, "-o", folder, *event_options(GW190521))
    cold = {"NUMBA_CACHE_DIR": str(inputs.folder / "inference kernels")}
    feature_row("stand-in, GW190521, compiling", (*line, "--no-report"), last=calls, **cold)
    feature_row("the same once compiled, with its page", line, last=calls)
    result = ws.load_result(folder)
    signals = Surrogate(ws.load_model(stand_in)).signals(result, count=60)
    feature_row("its page alone", None, partial(inference.write_report, result, folder, signals))

    for count in (3, 30):
        catalog, folder = inputs.catalog("stand-in"), inputs.folder / f"campaign of {count}"
        line = ("recover", stand_in, catalog, "-o", folder, "--injections", count)
        recover = partial(ws.recover, stand_in, catalog, injections=count)
        summary = feature_row(f"`recover`, {count} injections", line, recover, calls)
    feature_row("its page alone", None, partial(campaign.write_report, summary, folder))


def _generated_event(model, folder):
    """64 s of Gaussian noise with a signal of SNR 15, since the real files are too short for 40 s."""
    gps, seconds, rate_hz, spectra = GW190521["time"], 64, 2048, model_spectra()
    noise = with_noise(silent_network(spectra, gps, seconds, f_max_hz=1000), np.random.default_rng(0))
    source = SOURCE | {"omega": 0.87, "ra": 3.3, "dec": 0.6, "psi": 0.5, "geocent_time": gps}
    network, _ = inject(model, noise, source, snr=15)
    event = {"time": gps, "strain": {}, "psd": {}}
    for name, strain in as_strains(network, rate_hz, after_trigger_s=8).items():
        event["strain"][name], event["psd"][name] = folder / f"{name}.hdf5", folder / f"{name}.txt"
        event["strain"][name].write_bytes(strain_file(strain))
        np.savetxt(event["psd"][name], np.column_stack([spectra[name].frequencies_hz, spectra[name].density]))
    return event
