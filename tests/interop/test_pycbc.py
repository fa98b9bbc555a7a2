import os
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import h5py
import numpy as np
import pytest
from generated import catalog_of, fit_all, head_on

import wavesmith as ws

waveform = pytest.importorskip("pycbc.waveform")
needs_fresh_install = pytest.mark.skipif(
    not entry_points(group="pycbc.waveform.length", name="wavesmith") and not os.environ.get("CI"),
    reason="the installed entry points are older than this checkout: run pip install -e . again",
)

BINARY = {
    "mass1": 90.0,
    "mass2": 40.0,
    "distance": 700.0,
    "inclination": 1.1,
    "coa_phase": 0.7,
    "f_lower": 20.0,
}


@pytest.fixture(scope="module")
def ours(black_hole_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("pycbc") / "model.h5"
    black_hole_model.save(path)
    return BINARY | {"approximant": "wavesmith", "model": str(path), "spin": 0.15}


@needs_fresh_install
def test_pycbc_keeps_our_time_domain_waveform():
    """Its own, made from the frequency-domain one, never returns. The tests below would only hang."""
    assert waveform.waveform.cpu_td["wavesmith"].__module__ == "wavesmith.interop.pycbc"


def test_both_plug_ins_give_the_models_own_polarizations(ours, black_hole_model):
    source = {
        "total_mass": 130.0,
        "luminosity_distance": 700.0,
        "theta_jn": 1.1,
        "phase": 0.7,
        "mass_ratio": 2.25,
        "spin": 0.15,
    }
    _, cross = waveform.get_fd_waveform(**ours, delta_f=0.25, f_final=512)
    expected = black_hole_model.polarizations(cross.sample_frequencies.numpy(), **source)["cross"]
    np.testing.assert_array_equal(cross.numpy()[80:], expected[80:])
    assert len(cross) == 2049 and not cross.numpy()[:80].any()

    _, series = waveform.get_td_waveform(**ours | {"f_lower": 0}, delta_t=1 / 4096)
    transformed = (
        np.exp(-2j * np.pi * np.outer(np.arange(30, 200), series.sample_times.numpy()))
        @ series.numpy()
        / 4096
    )
    np.testing.assert_allclose(transformed, expected[120:800:4], atol=1e-3 * np.abs(transformed).max())


def test_it_matches_pycbcs_own_waveform_face_on(ours):
    from pycbc.filter import match

    face_on = {"inclination": 0.0, "delta_t": 1 / 4096}
    first, second = (
        waveform.get_td_waveform(**given | face_on)[0]
        for given in (
            ours,
            BINARY | {"approximant": "IMRPhenomTHM", "spin1z": 0.15, "spin2z": 0.15, "f_lower": 10},
        )
    )
    assert np.abs(first.numpy()).max() == pytest.approx(np.abs(second.numpy()).max(), rel=0.1)
    for each in (first, second):
        each.resize(8 * 4096)
    assert match(first, second, low_frequency_cutoff=30, subsample_interpolation=True)[0] > 0.999


def test_a_missing_parameter_is_named(ours, model_file):
    with pytest.raises(ws.InputError, match="needs omega") as raised:
        waveform.get_fd_waveform(**ours | {"model": str(model_file)}, delta_f=0.25)
    assert not isinstance(raised.value, waveform.FailedWaveformError | RuntimeError)


def plus_of(given):
    return waveform.get_fd_waveform(**given, delta_f=0.5, f_final=256)[0].numpy() * 1e23


def without(given, name):
    return {key: value for key, value in given.items() if key != name}


def test_pycbcs_spins_are_the_models_spin(ours):
    spinning = without(ours, "spin") | {"spin1z": -0.3, "spin2z": -0.3}
    np.testing.assert_array_equal(plus_of(spinning), plus_of(ours | {"spin": -0.3}))
    np.testing.assert_array_equal(plus_of(without(ours, "spin")), plus_of(ours | {"spin": 0.0}))


def test_the_spin_of_the_heavier_body_whichever_it_is(tmp_path):
    runs = catalog_of(lambda spin: head_on(0.86 + spin / 10), np.linspace(-0.5, 0.5, 9), names=["chi1z"])
    fit_all(runs).save(tmp_path / "model.h5")
    given = BINARY | {"approximant": "wavesmith", "model": str(tmp_path / "model.h5"), "f_lower": 0}
    expected = plus_of(given | {"chi1z": 0.3})
    assert not np.allclose(plus_of(given), expected)
    np.testing.assert_array_equal(plus_of(given | {"spin1z": 0.3}), expected)
    np.testing.assert_allclose(
        plus_of(given | {"mass1": 40, "mass2": 90, "spin2z": 0.3}), expected, atol=1e-9
    )
    with pytest.raises(waveform.FailedWaveformError, match=r"cannot honour spin2z = 0\.3"):
        plus_of(given | {"spin2z": 0.3})


@pytest.mark.parametrize("mode", ["22", "33"])
def test_one_mode_and_swapped_masses_behave_as_in_lal(ours, mode):
    ell, m = map(int, mode)
    lal = BINARY | {"approximant": "IMRPhenomTHM", "spin1z": 0.15, "spin2z": 0.15}
    peaks = []
    for given in (ours | {"mode_array": mode}, lal | {"mode_array": [(ell, m), (ell, -m)]}):
        plus, cross = waveform.get_td_waveform(**given, delta_t=1 / 4096)
        swapped, _ = waveform.get_td_waveform(**given | {"mass1": 40.0, "mass2": 90.0}, delta_t=1 / 4096)
        np.testing.assert_allclose(swapped.numpy() * 1e21, plus.numpy() * 1e21, atol=1e-6)
        peaks.append(np.hypot(plus.numpy(), cross.numpy()).max())
    assert peaks[0] / peaks[1] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mass2": 10.0}, "mass_ratio = 9 is outside"),
        ({"spin1x": 0.2}, "cannot honour spin1x"),
        ({"spin1z": 0.15, "spin2z": 0.1}, "cannot honour spin1z"),
        ({"eccentricity": 0.1, "lambda1": 300}, "cannot honour eccentricity = 0.1, lambda1"),
        ({"mode_array": "22 32"}, "The model has"),
        ({"f_lower": 10.0}, "holds from 1.* Hz, not from 10 Hz"),
    ],
)
def test_what_the_model_cannot_give_is_pycbcs_own_failure(ours, change, cause):
    for generate in (waveform.get_fd_waveform, waveform.get_td_waveform):
        with pytest.raises(waveform.FailedWaveformError, match=cause):
            generate(**ours | change, delta_f=0.25, delta_t=1 / 2048)


def test_two_values_for_one_parameter_are_refused(ours):
    for change in ({"mass_ratio": 3}, {"spin1z": 0.3, "spin2z": 0.3}):
        with pytest.raises(ws.InputError, match="own keywords make it"):
            plus_of(ours | change)


@needs_fresh_install
@pytest.mark.parametrize("f_lower", [20.0, 26.0])
def test_f_lower_sets_the_start_and_the_length(ours, f_lower):
    given = ours | {"f_lower": f_lower, "delta_t": 1 / 2048}
    cut, whole = (waveform.get_td_waveform(**given | change)[0] for change in ({}, {"f_lower": 0}))
    assert waveform.get_waveform_filter_length_in_time(**given) == pytest.approx(cut.duration, abs=2e-3)
    assert cut.duration < whole.duration and abs(cut[0]) < 1e-3 * abs(cut).max()
    frequency = waveform.frequency_from_polarizations(
        *waveform.get_td_waveform(**given | {"inclination": 0, "f_lower": 0, "mode_array": "22"})
    )
    reached_s = frequency.sample_times[int(np.argmax(frequency.numpy()[200:] > f_lower)) + 200]
    kept = int(np.sum(cut.sample_times.numpy() > reached_s))
    np.testing.assert_allclose(cut.numpy()[-kept:], whole.numpy()[-kept:], atol=1e-3 * abs(cut).max())


@needs_fresh_install
def test_a_sequence_of_frequencies_and_a_template_for_filtering(ours):
    from pycbc.types import zeros

    points = np.array([20.0, 33.5, 100.0])
    plus, _ = waveform.get_fd_waveform_sequence(**ours, sample_points=points)
    np.testing.assert_allclose(plus.numpy() * 1e23, plus_of(ours)[[40, 67, 200]], rtol=1e-4)
    template = waveform.get_waveform_filter(zeros(513, complex), **ours, delta_f=0.5)
    assert 0.2 < template.length_in_time < 1 and template[67] * 1e23 == pytest.approx(
        plus[1] * 1e23, rel=1e-4
    )


INJECTION = """
[variable_params]
[static_params]
approximant = wavesmith
model = {model}
mass1 = 90
mass2 = 40
spin1z = 0.15
spin2z = 0.15
distance = 2500
inclination = 1.1
coa_phase = 0.7
ra = 3.3
dec = 0.6
polarization = 0.4
tc = 1242442967.4
f_lower = 20
"""
# Below 22.5, mass2 is outside the model.
INFERENCE = """
[variable_params]
mass2 =
[prior-mass2]
name = uniform
min-mass2 = 20
max-mass2 = 45
[model]
name = {likelihood}
low-frequency-cutoff = 22
ignore-failed-waveforms =
{more}
[data]
instruments = H1 L1
trigger-time = 1242442967.4
analysis-start-time = -3
analysis-end-time = 1
sample-rate = 512
fake-strain = H1:zeroNoise L1:zeroNoise
fake-strain-seed = H1:1 L1:2
fake-strain-sample-rate = 512
psd-model = H1:aLIGOZeroDetHighPower L1:aLIGOZeroDetHighPower
channel-name = H1:STRAIN L1:STRAIN
pad-data = 4
injection-file = injection.hdf
[sampler]
name = refine
start-file = start.hdf
iterative_kde_samples = 100
num_samples = 200
min_refinement_steps = 3
max_refinement_steps = 3
entropy = 1
"""


@needs_fresh_install
@pytest.mark.parametrize(
    ("likelihood", "more"),
    [("gaussian_noise", ""), ("relative", "mass2_ref = 40\nepsilon = 0.05\nmarginalize_phase = False")],
    ids=["gaussian_noise", "relative"],
)
def test_a_whole_run_of_pycbc_inference(ours, tmp_path, likelihood, more):
    """PyCBC injects the time-domain waveform, and recovers it in frequency or at the edges of bins."""
    from pycbc.inject import InjectionSet
    from pycbc.io import FieldArray

    static = INJECTION.format(model=ours["model"])
    pairs = dict(line.split(" = ") for line in static.splitlines() if " = " in line)
    values = {name: text if name in ("approximant", "model") else float(text) for name, text in pairs.items()}
    table = FieldArray.from_kwargs(tc=np.array([values.pop("tc")]))
    InjectionSet.write(
        str(tmp_path / "injection.hdf"), table, static_args=values | {"f_lower": 0}, injtype="cbc"
    )
    settings = static.replace("[variable_params]", "").replace("mass2 = 40", "")
    (tmp_path / "run.ini").write_text(settings + INFERENCE.format(likelihood=likelihood, more=more))
    with h5py.File(tmp_path / "start.hdf", "w") as file:
        file.attrs.update(filetype="posterior_file", static_params=[])
        file["samples/mass2"] = np.linspace(20, 45, 100)
    program = Path(sys.executable).with_name("pycbc_inference")
    words = ["--config-file", "run.ini", "--output-file", "out.hdf", "--seed", "1", "--nprocesses", "1"]
    finished = subprocess.run([sys.executable, program, *words], cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    with h5py.File(tmp_path / "out.hdf") as file:
        mass2, log_likelihood = file["samples/mass2"][()], file["samples/loglikelihood"][()]
    assert mass2[log_likelihood.argmax()] == pytest.approx(40, abs=0.1)
    assert log_likelihood.max() > -0.05 and np.std(mass2) < 2  # nothing is left of the injection
