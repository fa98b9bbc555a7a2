import lal
import lalsimulation
import numpy as np
import pytest
from generated import catalog_of, fit_all, head_on
from scipy.interpolate import CubicSpline

import wavesmith as ws
from wavesmith.catalog.approximants import approximant_run

MASS, DISTANCE, INCLINATION, PHASE, RATIO, SPIN = 120.0, 700.0, 1.1, 0.7, 2.3, 0.15
MASS_S = MASS * lal.MTSUN_SI


def lal_polarizations(phase, rate_hz=4096):
    """Times from LAL's own zero, h+ and hx; and LAL's modes for the same binary."""
    lighter = MASS / (1 + RATIO) * lal.MSUN_SI
    binary = (RATIO * lighter, lighter, 0.0, 0.0, SPIN, 0.0, 0.0, SPIN)
    metres, model = DISTANCE * 1e6 * lal.PC_SI, lalsimulation.IMRPhenomTHM
    plus, cross = lalsimulation.SimInspiralChooseTDWaveform(
        *binary, metres, INCLINATION, phase, 0, 0, 0, 1 / rate_hz, 8.0, 8.0, None, model
    )
    modes = lalsimulation.SimInspiralChooseTDModes(
        0.0, 1 / rate_hz, *binary, 8.0, 8.0, metres, lal.CreateDict(), 5, model
    )
    by_name = {
        mode: lalsimulation.SphHarmTimeSeriesGetMode(modes, *mode).data.data for mode in ((2, 2), (3, 3))
    }
    return float(plus.epoch) + np.arange(plus.data.length) / rate_hz, plus.data.data, cross.data.data, by_name


@pytest.fixture(scope="module")
def from_lal(black_hole_model):
    """LAL's strain with its zero of time and of phase moved to the model's. Only the modes fix those."""
    times, _, _, modes = lal_polarizations(0.0)
    ours = black_hole_model.modes(mass_ratio=RATIO, spin=SPIN)
    at = np.abs(black_hole_model.times + 20).argmin()  # on the rise, where the amplitude dates a moment
    rising = slice(np.abs(modes[2, 2]).argmax())
    scale = MASS * lal.MRSUN_SI / (DISTANCE * 1e6 * lal.PC_SI)
    moment = CubicSpline(np.abs(modes[2, 2][rising])[-400:], times[rising][-400:])(
        scale * abs(ours[2, 2][at])
    )
    turns = {mode: ours[mode][at] / CubicSpline(times, series)(moment) for mode, series in modes.items()}
    angle = np.angle(turns[2, 2]) / 2
    angle += np.pi * ((turns[3, 3] * np.exp(-3j * angle)).real < 0)
    _, plus, cross, _ = lal_polarizations(PHASE - angle)
    return times - moment + black_hole_model.times[at] * MASS_S, {"plus": plus, "cross": cross}


def test_time_domain_agrees_with_lal_sample_by_sample(black_hole_model, from_lal):
    times, expected = from_lal
    found = black_hole_model.time_domain_polarizations(
        times, MASS, DISTANCE, INCLINATION, PHASE, mass_ratio=RATIO, spin=SPIN
    )
    untapered = (times > -900 * MASS_S) & (times < 70 * MASS_S)
    for name in ("plus", "cross"):
        np.testing.assert_allclose(
            found[name][untapered], expected[name][untapered], atol=0.02 * np.abs(expected[name]).max()
        )


def test_frequency_domain_agrees_with_lal_bin_by_bin(black_hole_model, from_lal):
    times, expected = from_lal
    frequencies = np.arange(50.0, 300.0, 0.7)  # above where the model's (5,5) mode starts
    found = black_hole_model.polarizations(
        frequencies, MASS, DISTANCE, INCLINATION, PHASE, mass_ratio=RATIO, spin=SPIN
    )
    transform = (
        np.exp(-2j * np.pi * np.outer(frequencies, times)) * np.clip(times - times[0], 0, 0.5) * 2 / 4096
    )
    for name in ("plus", "cross"):
        spectrum = transform @ expected[name]
        np.testing.assert_allclose(found[name], spectrum, atol=0.02 * np.abs(spectrum).max())


def test_psi4_and_strain_of_one_signal_give_the_same_signed_polarizations():
    omegas, frequencies = np.linspace(0.8, 0.93, 12), np.arange(15.0, 120.0)
    models = {
        quantity: fit_all(catalog_of(lambda omega, q=quantity: head_on(omega, q), omegas, quantity))
        for quantity in ("psi4", "strain")
    }
    # Each model's zero of time is the peak of its own quantity.
    offsets_m = {}
    for quantity, model in models.items():
        power = np.abs(model.modes(omega=0.87)[2, 2]) ** 2
        raw = np.abs(head_on(0.87, quantity)[2, 2]) ** 2
        offsets_m[quantity] = np.arange(-220, 180, 0.5) @ raw / raw.sum() - model.times @ power / power.sum()
    source = {"total_mass": 250, "luminosity_distance": 500, "theta_jn": 1.1, "phase": 0.7, "omega": 0.87}
    mass_s, times = 250 * lal.MTSUN_SI, np.linspace(-0.08, 0.08, 200)
    for name in ("plus", "cross"):
        spectra = [
            models[q].polarizations(frequencies, **source)[name]
            * np.exp(-2j * np.pi * frequencies * mass_s * offsets_m[q])
            for q in models
        ]
        np.testing.assert_allclose(*spectra, atol=2e-3 * np.abs(spectra[0]).max())
        series = [
            models[q].time_domain_polarizations(times - mass_s * offsets_m[q], **source)[name] for q in models
        ]
        np.testing.assert_allclose(*series, atol=0.02 * np.abs(series[1]).max())


def test_a_model_of_lals_waveforms_predicts_new_ones(black_hole_model):
    random = np.random.default_rng(0)
    for ratio, spin in zip(random.uniform(1.1, 4, 5), random.uniform(-0.4, 0.4, 5), strict=True):
        run, predicted = (
            approximant_run("IMRPhenomTHM", ratio, spin, -1300),
            black_hole_model.modes(mass_ratio=ratio, spin=spin),
        )
        for mode, limit in (((2, 2), 1e-5), ((3, 3), 1e-3), ((4, 4), 1e-3)):
            assert (
                ws.mismatch(predicted[mode], CubicSpline(run.times, run.modes[mode])(black_hole_model.times))
                < limit
            )


def test_odd_modes_vanish_at_equal_masses(black_hole_model):
    equal, unequal = (
        np.abs(black_hole_model.modes(mass_ratio=ratio, spin=0.1)[3, 3]).max() for ratio in (1, 2)
    )
    assert equal < 2e-3 * unequal


@pytest.mark.parametrize(
    "changes",
    [
        {"total_mass": 0},
        {"luminosity_distance": -1},
        {"phase": np.nan},
        {"omega": [0.85, 0.86]},
        {"frequencies": [-1.0]},
    ],
)
def test_an_impossible_source_is_refused(model, changes):
    source = {
        "frequencies": [20.0],
        "total_mass": 250,
        "luminosity_distance": 500,
        "theta_jn": 1,
        "phase": 0,
        "omega": 0.85,
    }
    with pytest.raises(ws.InputError):
        model.polarizations(**source | changes)


def test_zero_frequency_and_beyond_the_grid_are_zero(model):
    assert not model.polarizations([0.0, 1e5, 1e30], 250, 500, 1.0, 0.0, omega=0.85)["plus"].any()
