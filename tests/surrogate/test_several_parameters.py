import numpy as np
import pytest
from generated import TIMES, analysed, catalog_of, fit_all, head_on, injected
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

import wavesmith as ws
from wavesmith.catalog.designs import corners_then_scattered
from wavesmith.catalog.standin.families import unequal_mass_strain
from wavesmith.surrogate.domain import ParameterSpace


def bell(omega, width=0.5, chirp=0.5, height=0.5):
    """Its Gaussian centre is at 0, so that a prediction can be compared with it as it stands."""
    series = (1 + height) * np.exp(
        -((TIMES / (18 + 6 * width)) ** 2) - 1j * ((0.3 + 0.1 * omega) * TIMES + 1e-3 * chirp * TIMES**2)
    )
    return {(2, 2): 0.005 * series}


def error_at(model, family, *point):
    expected = np.interp(model.times, TIMES, family(*point)[2, 2])
    found = model.modes(**dict(zip(model.parameters, point, strict=True)))[2, 2]
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("dimensions", "method", "limit"),
    [(2, "auto", 1e-3), (3, "auto", 1e-3), (4, "auto", 3e-3), (2, "svd", 2e-2)],
)
def test_scattered_runs(dimensions, method, limit):
    points = np.random.default_rng(dimensions).random((15 * dimensions, dimensions))
    model = fit_all(
        catalog_of(bell, points, names=("omega", "width", "chirp", "height")[:dimensions]), method
    )
    assert error_at(model, bell, *[0.45, 0.55, 0.6, 0.4][:dimensions]) < limit


@given(st.integers(0, 1000), st.integers(2, 4))
def test_the_region_is_the_hull(seed, dimensions):
    random = np.random.default_rng(seed)
    points, trials = (
        random.random((12, dimensions)) * 10.0 ** np.arange(dimensions),
        random.random((200, dimensions)) * 10.0 ** np.arange(dimensions),
    )
    space = ParameterSpace.around(list("abcd"[:dimensions]), points, {})
    assert space.contains(points).all()
    np.testing.assert_array_equal(space.contains(trials), Delaunay(points).find_simplex(trials) >= 0)


def test_modes_and_inference_keep_to_a_triangle():
    square = corners_then_scattered(50, 2)
    triangle = square[square.sum(axis=1) <= 1]
    model = fit_all(catalog_of(bell, triangle, names=("omega", "width")))
    with pytest.raises(ws.InputError, match="hull"):
        model.modes(omega=0.8, width=0.8)
    # With no signal within reach the evidence is the prior's normalisation, and the posterior the prior.
    outcome = analysed(model, injected(model, 1e-3, omega=0.3, width=0.3)[0], luminosity_distance=(1e5, 2e5))
    assert (outcome.samples["omega"] + outcome.samples["width"]).max() <= 1
    assert outcome.samples["omega"].mean() == pytest.approx(1 / 3, abs=0.02)
    assert outcome.log_bayes_factor == pytest.approx(0, abs=0.06)


@pytest.mark.parametrize(("name", "period"), [("relative_phase", 2 * np.pi), ("delta", 360.0)])
def test_a_periodic_parameter_is_found_and_closed(name, period):
    def family(omega, angle):
        turn = 2 * np.pi * angle / period
        return bell(omega, 0.5 + 0.5 * np.cos(turn), height=0.5 * np.sin(turn))

    points = corners_then_scattered(44, 2)[4:] * [1, period]
    model = fit_all(catalog_of(family, points, names=("omega", name)))
    assert model.parameters[name] == pytest.approx((0, period))
    for angle in (0.0, 0.999 * period, 1.3 * period):
        assert error_at(model, family, 0.5, angle) < 3e-3


def test_a_range_that_only_happens_to_span_two_pi_stays_open():
    model = fit_all(
        catalog_of(
            lambda phase_shift: head_on(0.8 + 0.02 * phase_shift),
            np.linspace(0, 6, 13),
            names=("phase_shift",),
        )
    )
    assert model.parameters == {"phase_shift": (0, 6)}


def test_suggestions_go_into_the_gap_and_deliver():
    omegas = [0.8, 0.805, 0.81, 0.82, 0.83, 0.84, 0.93]
    model = fit_all(catalog_of(head_on, omegas))
    first, second = ws.suggest(model, 2)
    assert 0.86 < first.parameters["omega"] < 0.925
    assert (
        second.worst_error_after
        <= second.worst_error_before
        == first.worst_error_after
        < 0.1 * first.worst_error_before
    )
    truth = fit_all(catalog_of(head_on, np.linspace(0.8, 0.93, 30)), window=(-150, 150)).modes(omega=0.87)[
        2, 2
    ]
    before, after = (
        ws.mismatch(
            fit_all(catalog_of(head_on, omegas + more), window=(-150, 150)).modes(omega=0.87)[2, 2], truth
        )
        for more in ([], [first.parameters["omega"]])
    )
    assert after < 0.1 * before


def test_the_error_bar_knows_the_nulls_between_fringes():
    points = 0.8 + 0.13 * corners_then_scattered(50, 2)
    model = fit_all(
        catalog_of(lambda *point: unequal_mass_strain(TIMES, *point), points, "strain", ("omega1", "omega2"))
    )
    half_fringe = np.pi / 57.5
    at_null, at_crest = (model.error(omega1=0.865 + d / 2, omega2=0.865 - d / 2) for d in (half_fringe, 0))
    assert at_null > 10 * at_crest
    assert all(
        model.space.contains(np.array([list(each.parameters.values())]))[0] for each in ws.suggest(model, 4)
    )


def test_on_a_grid_the_quoted_errors_hold_between_the_lines():
    grid = np.array([(omega, width) for omega in np.linspace(0, 4, 6) for width in np.linspace(0, 1, 6)])
    family = lambda omega, width: along_z(bell(omega, width))  # noqa: E731
    along_z = lambda modes: {(2, 0): modes[2, 2].real}  # noqa: E731
    model = fit_all(catalog_of(family, grid, names=("omega", "width")))
    found = model.modes(omega=2.0, width=0.5)[2, 0]
    actual = ws.mismatch(found, np.interp(model.times, TIMES, family(2.0, 0.5)[2, 0]))
    assert actual > 1e-6
    assert actual < np.median(model.held_out.judged((2, 0))[model.held_out.judged((2, 0)) > 1e-9]) * 3
    assert actual / 30 < model.error(omega=2.0, width=0.5) < actual * 100
