import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import make_interp_spline
from scipy.special import erf

from wavesmith.waveform.fourier import Transform
from wavesmith.waveform.landmarks.merger import crest_time, gaussian_fit, locate_merger
from wavesmith.waveform.splines import spline_coefficients

TIMES = np.arange(-200, 150, 0.5)
MF = np.linspace(0.002, 0.2, 97)


def strain_spectrum(times, quantity, mode, series):
    transform = Transform(times, quantity, 20.0)
    return transform.spectra(transform.prepared(mode, series)[None]).strain(MF)[:, 0]


@given(st.floats(-20, 20), st.floats(4, 12), st.sampled_from([0.0, 0.17]))
def test_strain_and_psi4_give_the_analytic_spectrum(centre, width, grid_offset):
    times = TIMES + grid_offset
    x = (times - centre) / width
    expected = width * np.sqrt(2 * np.pi) * np.exp(-2 * (np.pi * MF * width) ** 2 - 2j * np.pi * MF * centre)
    bell = np.exp(-(x**2) / 2)
    for quantity, series in (("strain", bell), ("psi4", (x**2 - 1) * bell / width**2)):
        np.testing.assert_allclose(
            strain_spectrum(times, quantity, (2, 2), series), expected, atol=1e-4 * width
        )


@given(st.sampled_from([0.1, 0.5]), st.floats(0.005, 1.0), st.floats(0, 0.49), st.integers(0, 99))
def test_spectra_of_white_noise_equal_the_plain_sum_whatever_the_highest_frequency(
    step_m, highest, shift, seed
):
    times = step_m * (np.arange(-300 - seed, 200) + shift)
    transform = Transform(times, "psi4", 20.0)
    rows = np.random.default_rng(seed).standard_normal((1 + seed % 3, len(times))) * np.exp(
        -((times / step_m / 25) ** 2)
    )
    mf = np.linspace(0, 0.95 * highest, 41)[1:]
    expected = step_m * np.exp(-2j * np.pi * np.outer(mf, times)) @ rows.T
    found = transform.spectra(rows, mf.max()).strain(mf) * -((2 * np.pi * mf[:, None]) ** 2)
    np.testing.assert_allclose(found, expected, atol=1e-5 * step_m * np.linalg.norm(rows))


def test_a_memory_step_does_not_ring():
    step = 3 + 0.5 * erf(TIMES / (8 * np.sqrt(2)))  # on an offset, as memory from the inspiral leaves it
    expected = np.exp(-2 * (np.pi * MF * 8) ** 2) / (2j * np.pi * MF)
    np.testing.assert_allclose(strain_spectrum(TIMES, "strain", (2, 0), step), expected, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("count", [4, 5, 6, 9, 60])
def test_spline_coefficients_are_scipys_not_a_knot(count):
    samples = np.random.default_rng(0).standard_normal((3, count))
    c = spline_coefficients(samples, axis=1)
    middles = (c[:, :-3] + 23 * c[:, 1:-2] + 23 * c[:, 2:-1] + c[:, 3:]) / 48
    np.testing.assert_allclose(
        middles, make_interp_spline(np.arange(count), samples, axis=1)(np.arange(count - 1) + 0.5)
    )


@given(st.floats(-30, 30), st.floats(8, 30), st.floats(1e-6, 1))
def test_the_gaussian_fit_finds_a_gaussian(centre, width, height):
    amplitude = height * np.exp(-(((TIMES - centre) / width) ** 2))
    assert gaussian_fit(TIMES, amplitude, centre + 5) == pytest.approx(
        (centre, height, width), rel=1e-6, abs=1e-7
    )
    assert crest_time(TIMES, amplitude, centre + 5) == pytest.approx(centre, abs=1e-3)


def test_the_gaussian_centre_moves_smoothly_where_the_maximum_jumps():
    twins = [
        np.exp(-(((TIMES + 9) / 9) ** 2)) + ratio * np.exp(-(((TIMES - 9) / 9) ** 2))
        for ratio in (0.99, 1.01)
    ]
    assert np.ptp([TIMES[each.argmax()] for each in twins]) > 15
    assert np.ptp([gaussian_fit(TIMES, each, 0.0)[0] for each in twins]) < 0.5


@pytest.mark.parametrize(
    ("zero", "light_arrives", "expected"),
    [(200, None, 0), (300, 100.0, 0), (0, None, -180), (300, None, -180), (300, 10.0, -180)],
)
def test_a_loud_early_burst_is_junk_only_if_it_begins_when_light_arrives(zero, light_arrives, expected):
    burst, merger = 4 * np.exp(-(((TIMES + 180) / 6) ** 2)), np.exp(-((TIMES / 15) ** 2) - 0.4j * TIMES)
    found = locate_merger(TIMES + zero, burst + merger + 1e-4, light_arrives)
    assert found.time - zero == pytest.approx(expected, abs=2)
