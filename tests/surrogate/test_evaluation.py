"""Modes from random coefficients, against the same formulas written out with NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import PPoly

from wavesmith.surrogate.expansions import ExpandedMode, ExpandedModes, Expansion
from wavesmith.surrogate.interpolants import KernelSum, PiecewiseCubic, RadialKernel
from wavesmith.surrogate.published.decoding import DecodedMode, DecodedModes
from wavesmith.surrogate.published.svd import BasisDecoder
from wavesmith.waveform.modes import with_partners
from wavesmith.waveform.resampling import delayed, resampled

NODES = np.linspace(0, 1, 6)[:, None]
SIZES = st.integers(1, 23)


def assert_modes(waveforms, points, expected):
    for mode, rows in waveforms(points).items():
        np.testing.assert_allclose(rows, expected[mode], atol=1e-10 * np.abs(expected[mode]).max())
    implied = {(ell, -m): (-1) ** ell * rows.conj() for (ell, m), rows in expected.items()}
    ordered = np.array([rows for _, rows in sorted((implied | expected).items())])
    found = np.array(list(with_partners(waveforms(points)).values()))
    np.testing.assert_allclose(found, ordered, atol=1e-10 * np.abs(ordered).max())


def expansion(random, size, samples, points, scale=1.0):
    widths = random.choice([1.0, 2.0, 3.0], 2, replace=False)
    kernels = tuple(RadialKernel("gaussian", ("linear",), (0.0,), np.array([[width]])) for width in widths)
    weights, offset = random.normal(size=(2, len(NODES), size)), random.normal(size=size)
    mean, basis = scale * random.normal(size=samples), random.normal(size=(size, samples))
    coefficients = offset + sum(
        np.exp(-0.5 * (width * (points - NODES.T)) ** 2) @ each
        for width, each in zip(widths, weights, strict=True)
    )
    return Expansion(mean, basis, KernelSum(kernels, NODES, weights, offset)), mean + coefficients @ basis


@given(st.integers(0, 999), SIZES, st.integers(4, 600), st.integers(1, 19))
def test_expansions_in_every_form(seed, size, samples, count):
    random = np.random.default_rng(seed)
    points, modes, expected = random.random((count, 1)), {}, {}
    forms = [
        ((2, 2), 2, False),
        ((2, 1), 1, True),
        ((3, 3), 2, True),
        ((2, 0), 1, False),
        ((2, -1), 2, False),
    ]
    for mode, parts, co_orbital in forms:
        if parts == 2:
            first, amplitude = expansion(random, size, samples, points)
            second, phase = expansion(random, size + 3, samples, points, scale=500.0)
            modes[mode], series = ExpandedMode((first, second), co_orbital), amplitude * np.exp(1j * phase)
        else:
            only, pairs = expansion(random, size, 2 * samples, points)
            modes[mode], series = ExpandedMode((only,), co_orbital), pairs.view(complex)
        if mode == (2, 2):
            orbit = phase / 2
        expected[mode] = series * np.exp(1j * mode[1] * orbit * co_orbital)
    assert_modes(ExpandedModes((2, 2), modes), points, expected)


@given(st.integers(0, 999), SIZES, st.integers(30, 600), st.integers(1, 19), st.booleans())
def test_the_papers_modes_are_scaled_and_delayed(seed, size, samples, count, real_features):
    random = np.random.default_rng(seed)
    times, points, modes, expected = 0.1 * np.arange(samples), random.random((count, 1)), {}, {}
    for mode in ((2, 2), (2, 0), (3, 1)):
        basis = random.normal(size=(size, 2 * samples)).view(complex) * (times > random.uniform(0, 2))
        features, placement = random.normal(size=(4, 5, 2 * size)), random.normal(size=(4, 5, 2))
        placement[..., 0] *= mode != (2, 2)
        if mode == (2, 0):
            basis.imag, features[..., 1::2] = 0, features[..., 1::2] * (not real_features)
        splines = [PiecewiseCubic(NODES[:, 0], powers) for powers in (features, placement)]
        modes[mode] = DecodedMode(splines[0], BasisDecoder(basis), splines[1])
        centre, height = np.hsplit(PPoly(placement, NODES[:, 0])(points[:, 0]), 2)
        centred = height * PPoly(features, NODES[:, 0])(points[:, 0]).view(complex) @ basis
        expected[mode] = resampled(times, centred, times - centre)
    assert_modes(DecodedModes(times, modes), points, expected)


@given(st.floats(-60, 60) | st.integers(-60, 60).map(float), st.integers(4, 50))
def test_a_delay_moves_a_cubic_exactly_and_holds_its_ends(steps, size):
    cubic, at = np.polynomial.Polynomial([1, -2, 0.3, 0.01]), np.arange(size, dtype=float)
    expected = cubic(np.clip(at - steps, 0, size - 1))
    found = delayed(cubic(at)[None], np.array([[0.5 * steps, -3.0]]), 0.5)[0]
    assert found == pytest.approx(-3 * expected, abs=1e-9)
