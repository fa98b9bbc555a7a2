import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.signal import windows

import wavesmith as ws
from wavesmith.waveform.resampling import resampled, tukey

TIMES = np.arange(-200, 200, 0.5)


def bell(width=15.0, delay=0.0, frequency=0.5):
    return np.exp(-(((TIMES - delay) / width) ** 2) / 2 - 1j * frequency * (TIMES - delay))


@given(st.floats(-30, 30), st.floats(-np.pi, np.pi), st.floats(1e-6, 1e6), st.floats(0.1, 1.2))
def test_a_delay_a_turn_and_a_scale_cost_nothing(delay, angle, scale, frequency):
    assert (
        ws.mismatch(
            bell(frequency=frequency), scale * np.exp(1j * angle) * bell(delay=delay, frequency=frequency)
        )
        < 1e-7
    )


@given(st.floats(5, 25), st.floats(5, 25))
def test_two_gaussians_have_their_analytic_mismatch(first, second):
    expected = 1 - np.sqrt(2 * first * second / (first**2 + second**2))
    assert ws.mismatch(bell(first), bell(second, delay=3.3)) == pytest.approx(expected, abs=1e-8)


def test_agrees_with_a_search_over_exact_fourier_shifts():
    first, second = (
        bell(120) * np.exp(-1e-4j * TIMES**2),
        bell(110, delay=0.21) * np.exp(-1.05e-4j * TIMES**2),
    )
    spectra = [np.fft.fft(each * windows.tukey(len(TIMES), 0.03), 4096) for each in (first, second)]
    product = spectra[0] * spectra[1].conj() / np.prod(np.linalg.norm(spectra, axis=1))
    angular = 2 * np.pi * np.fft.fftfreq(4096)
    best = minimize_scalar(lambda lag: -abs(product @ np.exp(1j * angular * lag)), (-1, 0))
    assert ws.mismatch(first, second) == pytest.approx(1 + best.fun, rel=1e-5)


def test_rows_broadcast_and_zeros_do_not_match():
    assert ws.mismatch(np.array([bell(), 0 * bell()]), bell()) == pytest.approx([0, 1], abs=1e-12)
    with pytest.raises(ws.InputError, match="one even grid"):
        ws.mismatch(bell(), bell()[1:])


def test_the_window_is_scipys():
    np.testing.assert_allclose(tukey(801, 0.03), windows.tukey(801, 0.03), atol=1e-12)


def test_resampling_is_exact_for_cubics_and_holds_the_ends():
    cubic = np.polynomial.Polynomial([1, -2, 0.3, 0.01])
    wanted = np.array([-250, -199.9, 0.123, 199.4, 300])
    np.testing.assert_allclose(
        resampled(TIMES, cubic(TIMES)[None], wanted)[0], cubic(np.clip(wanted, -200, 199.5))
    )
