"""What a model keeps of its runs: every burst but junk, around one and the same peak."""

from dataclasses import replace

import numpy as np
import pytest
from generated import fit_all
from hypothesis import given
from hypothesis import strategies as st
from pulses import TIMES, family, pulse
from scipy.special import erf

import wavesmith as ws
from wavesmith.auditing.measures.survey import survey_of
from wavesmith.surrogate.prepare.alignment import condition
from wavesmith.waveform.landmarks.locating import find_landmarks
from wavesmith.waveform.units import SOLAR_MASS_MPC, SOLAR_MASS_S


def energy(series):
    return 0.5 * np.sum(np.abs(series) ** 2)


def pulse_energy(height, width):
    return height**2 * width * np.sqrt(np.pi / 2)


@pytest.mark.parametrize("method", ["auto", "svd"])
@pytest.mark.parametrize("zero", [0, 600])
def test_a_first_passage_stays_in_the_model(method, zero):
    catalog = family(
        lambda x: pulse(0, 0.3, 20, 0.45 + 0.05 * x) + pulse(-410 - 20 * x, 0.21, 22, 0.2), 14, TIMES + zero
    )
    model = ws.build(catalog, method)
    kept = model.modes(x=0.5)[2, 2] * model.transform.taper
    assert energy(kept) == pytest.approx(pulse_energy(0.3, 20) + pulse_energy(0.21, 22), rel=2e-3)


@given(st.floats(8, 30), st.floats(0.05, 25), st.floats(170, 400), st.sampled_from([None, 100.0]))
def test_junk_goes_and_the_burst_after_it_stays(junk_at, junk_height, passage_at, radius):
    times = np.arange(0, 900, 0.5)
    retarded = times - (radius or 0)
    junk = pulse(junk_at, 0.3 * junk_height, junk_at / 2, 0.9, retarded)
    signal = pulse(passage_at, 0.2, 20, 0.2, retarded) + pulse(600, 0.3, 15, 0.5, retarded)
    [marks] = find_landmarks([ws.Run("run", times, {(2, 2): junk + signal}, "strain", radius=radius)])
    after = times >= marks.junk_ends
    assert energy(junk[after]) < 1e-5 * energy(signal) and energy(signal[~after]) < 1e-5 * energy(signal)
    assert marks.peak - (radius or 0) == pytest.approx(600, abs=0.1)


def test_runs_of_different_lengths_keep_the_earliest_passage():
    def run(index, x):
        times = np.arange(-230 - 300 * x, 200, 0.5)
        modes = {(2, 2): pulse(0, 0.3, 18, 0.5, times) + pulse(-150 - 300 * x, 0.2, 18, 0.2, times)}
        return ws.Run.from_arrays(f"r{index}", times, modes, "strain", {"x": x})

    training = condition(ws.Catalog.from_runs(map(run, range(9), np.linspace(0, 1, 9), strict=False)), ["x"])
    expected = pulse_energy(0.3, 18) + pulse_energy(0.2, 18)
    assert [energy(row) for row in training.modes[2, 2]] == pytest.approx([expected] * 9, rel=1e-5)


def test_power_that_the_window_must_cut_is_told():
    catalog = family(lambda x: pulse(0, 0.3, 18, 0.5) + pulse(120, 0.2 * (1 + x / 4), 60, 0.3), 8)
    kept = TIMES < 130
    short = replace(catalog[3], times=TIMES[kept], modes={(2, 2): catalog[3].modes[2, 2][kept]})
    model = fit_all(ws.Catalog((*catalog.without(short.name), short)))
    lost = 1 - energy(model.modes(x=1)[2, 2] * model.transform.taper) / energy(catalog[7].modes[2, 2])
    assert lost > 0.2 and any(f"window leaves out {lost:.0%}" in each for each in model.caveats)


def inspiral(times, pace=1.0, wobble=0.0):
    """Newtonian, with a ringdown after t = 0."""
    to_go = pace * (8 + 5 * np.logaddexp(0, -times / 5))
    phase = 0.55 * 1.6 * to_go**0.625 / pace - 2.5 * np.logaddexp(0, times / 5)
    phase += wobble * np.sin(0.35 * phase)
    return (
        0.6
        * to_go**-0.25
        * np.exp(1j * (phase - np.interp(0, times, phase)) - np.logaddexp(0, times / 4) / 3)
    )


def unequal_inspirals(shortest, **shape):
    def run(x):
        times = np.arange(-shortest - (1200 - shortest) * x, 120, 0.5)
        h22 = inspiral(times, 1 - 0.2 * x, **shape)
        modes = {(2, 2): h22, (4, 4): -0.3 * h22**2}
        return ws.Run.from_arrays(f"r{x:.1f}", times, modes, "strain", {"x": x})

    return ws.Catalog.from_runs(map(run, np.linspace(0, 1, 6)))


def test_shorter_inspirals_are_continued_below_the_trusted_frequency_and_it_is_told():
    catalog = unequal_inspirals(950)
    training, model = condition(catalog, ["x"]), fit_all(catalog)
    assert energy(training.modes[2, 2][-1]) > 0.99 * energy(catalog[-1].modes[2, 2])
    unseen = inspiral(training.times + training.peaks[0])
    assert training.modes[2, 2][0] == pytest.approx(unseen, abs=1e-3)
    assert training.modes[4, 4][0] == pytest.approx(-0.3 * unseen**2, abs=1e-4)
    assert ["fitted chirp" in each for each in model.caveats] == [True]
    assert model.lowest_trusted_mf > 0.55 * 958**-0.375 / (2 * np.pi)


@pytest.mark.parametrize(("shortest", "wobble"), [(600, 0.0), (950, 0.3)])
def test_inspirals_that_cannot_be_continued_lose_their_opening_and_it_is_told(shortest, wobble):
    catalog = unequal_inspirals(shortest, wobble=wobble)
    training = condition(catalog, ["x"])
    lost = 1 - energy(training.modes[2, 2][-1]) / energy(catalog[-1].modes[2, 2])
    assert training.times[0] + training.peaks[0] >= -shortest
    assert [f"leaves out {lost:.0%} of the power of r1.0" in each for each in training.caveats] == [True]


@pytest.mark.parametrize(("length", "bump"), [(1200, 0.3), (200, 0.0)])
def test_an_inspirals_junk_goes_and_a_later_burst_stays(length, bump):
    times = np.arange(0, length + 120, 0.5)
    signal = inspiral(times - length) * (1 + bump / np.cosh((times - 150) / 14))
    signal = signal if bump else np.gradient(np.gradient(signal, times), times)
    junk = pulse(15, 0.02, 7, 0.9, times)
    [marks] = find_landmarks([ws.Run("run", times, {(2, 2): signal + junk}, "strain" if bump else "psi4")])
    assert marks.inspirals and 20 < marks.junk_ends < 50


def test_what_is_too_fast_for_the_grid_does_not_fold_into_the_band():
    times = np.arange(-300, 200, 0.2)
    catalog = family(lambda x: pulse(0, 0.3, 18, 0.5, times) + pulse(60, 0.02 * x, 18, 12.0, times), 4, times)
    training = condition(catalog, ["x"])
    expected = pulse(0, 0.3, 18, 0.5, training.times + training.peaks[-1])
    assert training.modes[2, 2][-1] == pytest.approx(expected, abs=1e-6)


def test_the_peak_stays_on_one_burst_where_two_trade_places():
    catalog = family(lambda x: pulse(0, 0.3, 15, 0.5) + pulse(-200, 0.2 + 0.2 * x, 15, 0.3), 12)
    assert condition(catalog, ["x"]).peaks == pytest.approx(np.zeros(12), abs=0.01)


def test_the_audit_and_the_build_agree(stand_in):
    training = condition(stand_in, ["omega"])
    peaks = {trace.name: trace.marks.peak for trace in survey_of(stand_in.runs).traces}
    assert [peaks[name] for name in training.names] == training.peaks.tolist()


def test_a_flybys_memory_does_not_ring_at_the_end_of_the_window():
    """The transform of `(1 + erf(t / w)) / 2` is `exp(-(pi f w)^2) / (2 pi i f)`."""
    model = ws.build(family(lambda x: 0.05 * (1 + x) * (1 + erf(TIMES / 20)) + 0j, 6))
    mf, mass = np.array([0.004, 0.008, 0.015]), 100.0
    plus = model.polarizations(mf / (mass * SOLAR_MASS_S), mass, 1.0, 0.0, np.pi / 2, x=0.5)["plus"]
    exact = 0.15 * np.exp(-((np.pi * mf * 20) ** 2)) / (2j * np.pi * mf) * np.sqrt(5 / (4 * np.pi))
    assert plus / (mass**2 * SOLAR_MASS_S * SOLAR_MASS_MPC) == pytest.approx(exact, rel=0.01)
