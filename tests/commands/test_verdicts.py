"""What `infer` says of signals, glitches and noise, and what it does with strain as people hold it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from generated import GPS, SOURCE, gaussian_strain, in_time, injected, spectra_of
from scipy import signal

import wavesmith as ws
from benchmarks.strain import scenarios, verdicts
from benchmarks.strain.sources import optimal_snr, real_strain, signal_in
from wavesmith.cli.describe.result import print_summary
from wavesmith.commands.demo import strain_file
from wavesmith.detector.conditioning.inpainting import inpainted
from wavesmith.report.conclusions import verdict_sentence
from wavesmith.waveform.modes import power

QUICK = {"time": GPS, "mass": (150, 400), "samples": 200}
STORED = Path(__file__).parents[1] / "stored" / "format-1" / "result"


def plus(strain, samples):
    return replace(strain, samples=strain.samples + samples)


def with_snr(name, samples, snr):
    return samples * snr / optimal_snr(samples, 1024, spectra_of([name])[name])


@pytest.fixture(scope="module")
def noise():
    return {name: gaussian_strain(name, seed=1) for name in ("H1", "L1")}


@pytest.fixture(scope="module")
def wave(model, noise):
    """`wave(name, snr)` is one source's signal in a detector."""

    def samples(name, snr, **changes):
        source = SOURCE | {"omega": 0.87, "luminosity_distance": 1000.0} | changes
        return with_snr(name, signal_in(name, gaussian_strain(name, 0), source, model), snr)

    return samples


@pytest.fixture(scope="module")
def event(noise, wave):
    return {name: plus(each, wave(name, 11)) for name, each in noise.items()}


def blip(name, at_s, snr, frequency_hz=170.0):
    since_s = np.arange(48 * 1024) / 1024 - 24 - at_s
    return with_snr(name, np.exp(-((since_s / 0.02) ** 2)) * np.sin(2 * np.pi * frequency_hz * since_s), snr)


def test_a_signal_is_heard_in_each_detector_with_its_own_snr(model, event):
    result = ws.infer(model, strain=event, **QUICK)
    assert result.verdict == "signal" and next(iter(result.summary)) == "verdict" and result.residual is None
    assert [each["snr"] for each in result.detectors.values()] == pytest.approx([11, 11], abs=2.5)
    # The network's tables give what an analysis of that detector alone does.
    alone = ws.infer(model, strain=event, detectors=["L1"], **QUICK)
    assert result.detectors["L1"]["log_bayes_factor"] == pytest.approx(alone.log_bayes_factor, abs=0.5)
    assert alone.verdict == "unconfirmed" and list(alone.detectors) == ["L1"]


def test_noise_is_noise(model, noise, capsys):
    result = ws.infer(model, strain=noise, **QUICK)
    print_summary(result.summary, Path("here"))
    printed = capsys.readouterr().out
    assert printed.startswith("Verdict: noise.") and "if it were a signal" in printed
    assert "favour" not in printed and result.settings["time"] == GPS


def test_a_perfect_fit_in_one_detector_is_a_glitch_unless_the_other_is_deaf(
    model, stand_in, noise, wave, tmp_path
):
    lone = noise | {"L1": plus(noise["L1"], wave("L1", 25))}
    assert ws.infer(model, strain=lone, **QUICK, output=tmp_path).verdict == "glitch"
    page = (tmp_path / "report.html").read_text()
    assert (
        page.index("Verdict: glitch") < page.index("ln B")
        and "The signal" not in page
        and "favour" not in page
    )
    assert ws.infer(replace(stand_in, runs=stand_in.runs[25:35:4]), strain=lone, **QUICK).verdict == "glitch"
    deaf = lone | {"H1": replace(noise["H1"], samples=30 * noise["H1"].samples)}
    assert ws.infer(model, strain=deaf, **QUICK).verdict == "unconfirmed"


def test_a_glitch_too_loud_for_the_tables_still_gets_its_verdict(model, noise, wave, monkeypatch):
    monkeypatch.setattr("wavesmith.likelihood.overlaps.grids.MOST_TABLE_BYTES", 2**23)
    result = ws.infer(model, strain=noise | {"L1": plus(noise["L1"], wave("L1", 600))}, **QUICK)
    assert result.verdict == "glitch" and not result.converged


def test_transients_that_no_one_wave_can_make_are_a_poor_fit(model, noise, wave):
    apart = {"H1": wave("H1", 12, geocent_time=GPS - 0.04), "L1": wave("L1", 12, geocent_time=GPS + 0.04)}
    result = ws.infer(model, strain={name: plus(noise[name], apart[name]) for name in noise}, **QUICK)
    assert result.verdict == "poor-fit" and result.log_coherence_ratio < 0


@pytest.mark.parametrize("kind", ["blip", "chirp"])
def test_a_fit_that_leaves_an_snr_of_13_is_poor(model, event, kind):
    since_s = np.arange(48 * 1024) / 1024 - 24
    chirp = np.exp(-((since_s / 0.15) ** 2)) * np.sin(2 * np.pi * since_s * (200 + 200 * since_s))
    strain = {
        name: plus(
            each, blip(name, 0.0, 13 / 2**0.5) if kind == "blip" else with_snr(name, chirp, 13 / 2**0.5)
        )
        for name, each in event.items()
    }
    result = ws.infer(model, strain=strain, **QUICK)
    assert result.verdict == "poor-fit" and result.residual["snr"] == pytest.approx(13, abs=3)
    assert "mean little" in verdict_sentence(result.summary)


def test_a_loud_transient_beside_the_signal_is_taken_out_and_stays_out(model, event, tmp_path):
    clean = ws.infer(model, strain=event, **QUICK)
    ws.infer(model, strain=event | {"H1": plus(event["H1"], blip("H1", -0.6, 200, 60))}, **QUICK).save(
        tmp_path
    )
    result = ws.infer(model, like=tmp_path, samples=200)
    assert result.verdict == "signal" and result.log_bayes_factor == pytest.approx(
        clean.log_bayes_factor, abs=2
    )
    assert any(remark.startswith("H1: a transient of SNR") for remark in result.remarks)
    network = result.network
    assert (
        network.holes
        and power(inpainted(network, network.whitened, network.holes) - network.whitened).sum() < 1
    )


@pytest.mark.parametrize(("error_s", "detectors"), [(0.13, None), (-1.9, None), (0.6, ["H1"])])
def test_a_signal_beside_the_given_time_is_found(model, event, error_s, detectors):
    result = ws.infer(model, strain=event, detectors=detectors, **QUICK | {"time": GPS + error_s})
    assert result.best_fit["geocent_time"] == pytest.approx(SOURCE["geocent_time"], abs=0.045)
    assert "The time was moved" in result.remarks[0] and f"--time {result.settings['time']}" in result.command


def test_a_louder_glitch_does_not_hide_a_lone_signal_beside_the_given_time(model, event):
    strain = {"H1": plus(event["H1"], blip("H1", 1.6, 80, 60))}
    result = ws.infer(model, strain=strain, **QUICK | {"time": GPS + 0.8})
    assert result.verdict == "unconfirmed" and result.settings["time"] == pytest.approx(GPS, abs=0.05)


def test_a_wrong_time_may_fall_in_a_gap(model, event):
    broken = plus(event["H1"], np.where(np.abs(np.arange(48 * 1024) / 1024 - 25) < 0.3, np.nan, 0))
    result = ws.infer(model, strain=event | {"H1": broken}, **QUICK | {"time": GPS + 1})
    assert result.verdict == "signal" and result.settings["time"] == pytest.approx(GPS, abs=0.05)


def test_a_psd_that_is_a_little_low_does_not_spoil_the_verdict(model, event):
    low = {name: replace(each, density=each.density / 1.22) for name, each in spectra_of(event).items()}
    assert ws.infer(model, strain=event, psd=low, **QUICK).verdict == "signal"


def test_a_gap_in_the_inspiral_costs_the_frequencies_that_it_hides(sxs_model):
    source = SOURCE | {"total_mass": 45.0, "mass_ratio": 1.5, "geocent_time": GPS}
    strain = {name: gaussian_strain(name, seed=2) for name in ("H1", "L1")}
    strain = {
        name: plus(each, with_snr(name, signal_in(name, each, source, None), 18))
        for name, each in strain.items()
    }
    strain["L1"].samples[round(23.6 * 1024) : round(23.84 * 1024)] = np.nan
    result = ws.infer(sxs_model, time=GPS, strain=strain, samples=500)
    assert result.verdict == "signal" and scenarios.holds_true_mass(result, source)
    assert any(remark.startswith("L1: the signal runs through a gap") for remark in result.remarks)
    heard_hz = result.network.frequencies_hz[result.network.whitener[1] > 0]
    assert heard_hz[0] == pytest.approx(
        56, abs=10
    )  # the Newtonian frequency 0.11 to 0.16 s before the merger


def test_the_command_joins_files_and_chooses_detectors(command, model_file, event, tmp_path):
    words = []
    for name, strain in event.items():
        for part, start_s in enumerate((24, 0)):
            piece = replace(
                strain,
                samples=strain.samples[start_s * 1024 :][: 24 * 1024],
                start_gps=strain.start_gps + start_s,
            )
            (file := tmp_path / f"{name}-{part}.hdf5").write_bytes(strain_file(piece))
            words += ["--strain", f"{name}={file}"]
    options = ["--time", GPS, "--mass", 150, 400, "--samples", 200, "--no-report", "-o", tmp_path / "out"]
    finished = command("infer", model_file, *words, *options, "--detectors", "l1")
    assert finished.returncode == 0 and finished.stdout.startswith("Verdict: unconfirmed."), finished.stderr
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["command"].count("--strain L1=") == 2 and "H1" not in summary["command"]
    with pytest.raises(ws.InputError, match="names V1, for which there is no strain"):
        ws.infer(model_file, strain=event, detectors="H1,V1", **QUICK)


def test_an_events_detector_with_a_gap_at_the_trigger_is_left_out_unless_it_was_named(
    model, event, monkeypatch
):
    silent = gaussian_strain("V1", seed=1)
    silent.samples[23 * 1024 : 25 * 1024] = 0
    fetched = (GPS, event | {"V1": silent}, ["H1 has a flag."])
    monkeypatch.setattr("wavesmith.detector.files.gwosc_download.fetch_event", lambda *_: fetched)
    result = ws.infer(model, event="GW190521", **QUICK)
    assert result.verdict == "signal" and "--detectors H1,L1" in result.command
    assert result.remarks[0] == "H1 has a flag." and result.remarks[1].startswith("V1 is left out.")
    with pytest.raises(ws.InputError, match="V1: the strain is missing or zero"):
        ws.infer(model, event="GW190521", detectors=["H1", "L1", "V1"], **QUICK)


def test_a_result_without_a_verdict_opens_and_says_so(capsys):
    result = ws.load_result(STORED)
    print_summary(result.summary, STORED)
    assert result.verdict is None and capsys.readouterr().out.startswith("No verdict")


def test_a_noise_free_signal_is_a_signal(model):
    network, _ = injected(model, 40, ("H1", "L1"), omega=0.87)
    result = ws.infer(model, strain=in_time(network), psd=spectra_of(["H1", "L1"]), **QUICK)
    assert result.verdict == "signal" and not result.network.remarks


@pytest.fixture(scope="module")
def models(model, sxs_model):
    return {"head-on": model, "black holes": sxs_model}


@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        (("head-on", "GW170814", 1186741855.769), "glitch"),
        (("black holes", "GW170104", 1167559936.6), "signal"),
        (("head-on", "GW170104", 1167559920.0), "noise"),
    ],
)
def test_real_strain_gets_its_verdict(models, case, verdict):
    assert verdicts.on_real_strain(models, *case).verdict == verdict


def test_a_share_of_the_sweep_of_scenarios(models, tmp_path):
    for seed in (0, 1, 2, 3, 118):
        drawn = scenarios.scenario(seed, models["head-on"], tmp_path)
        result = ws.infer(models[drawn.kind], **drawn.data, samples=500)
        assert scenarios.holds_true_mass(result, drawn.truth), drawn.drawn
        assert result.verdict == ("signal" if len(result.detectors) > 1 else "unconfirmed")


def test_a_band_passed_event_keeps_its_mass(sxs_model):
    sections = signal.butter(8, (50, 250), "bandpass", fs=1024, output="sos")
    strain = {
        name: replace(each, samples=signal.sosfiltfilt(sections, each.samples))
        for name, each in real_strain("GW170814").items()
    }
    result = ws.infer(sxs_model, time=1186741861.5, strain=strain, detectors=["H1", "L1"], samples=300)
    mass = result.parameters["total_mass"]
    assert result.verdict == "signal" and 11 < result.best_snr < 13 and mass["lower"] < 61 < mass["upper"]
