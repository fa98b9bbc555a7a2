"""Beyond four parameters, where the domain is the neighbourhood of the runs."""

import pickle
import tracemalloc

import numpy as np
import pytest
from generated import TIMES, catalog_of, fit_all

import wavesmith as ws
from wavesmith.surrogate.domain import ParameterSpace


def burst(*point):
    """Every parameter changes it, most of them jointly. Its amplitude is even in t, so its centre is 0."""
    a, b, c, d, e, f, g, h, i, j = (*point, *[0.5] * (10 - len(point)))
    u = TIMES / (16 + 5 * b + 2 * h * a)
    amplitude = (1 + 0.6 * c + 0.2 * i * d) * np.exp(-(u**2)) * (1 + 0.25 * g * (u**2 - 0.5))
    phase = (0.3 + 0.1 * a + 0.03 * e * f) * TIMES + (1e-3 * d + 4e-4 * j) * TIMES**2 + 0.4 * e
    return {(2, 2): 0.005 * amplitude * np.exp(-1j * (phase + 0.3 * f * u**3 / (1 + u**2)))}


def wild(*x):
    frequency = 0.12 * np.sin(3 * x[0] * x[1] + 2 * x[2] - 3 * x[3] * x[4]) + 0.1 * np.cos(4 * x[5] * x[6])
    chirp = 8e-3 * np.sin(3 * x[1] - 2 * x[5] + x[6])
    return {(2, 2): burst(*x)[2, 2] * np.exp(-1j * (frequency + chirp * TIMES) * TIMES)}


def names_for(points):
    return [f"p{axis}" for axis in range(points.shape[1])]


def space_of(points, **periods):
    return ParameterSpace.around(names_for(points), points, periods)


@pytest.mark.parametrize(("runs", "dimensions"), [(160, 7), (220, 10)])
def test_a_catalog_builds_is_accurate_is_stored_and_gives_suggestions(runs, dimensions, tmp_path):
    random = np.random.default_rng(dimensions)
    points = random.random((runs, dimensions))
    tracemalloc.start()
    try:
        ws.build(catalog_of(burst, points, names=names_for(points))).save(tmp_path / "model.h5")
        model = ws.load_model(tmp_path / "model.h5")
        suggestions = ws.suggest(model, 3)
        assert tracemalloc.get_traced_memory()[1] < 400e6
    finally:
        tracemalloc.stop()
    assert list(model.parameters) == names_for(points) and not model.caveats

    trials = model.space.from_unit(random.random((200, dimensions)))
    trials = trials[model.space.contains(trials)]
    assert len(trials) > 180
    found = model.modes(**dict(zip(model.parameters, trials.T, strict=True)))[2, 2]
    truth = np.array([np.interp(model.times, TIMES, burst(*point)[2, 2]) for point in trials])
    errors = np.linalg.norm(found - truth, axis=1) / np.linalg.norm(truth, axis=1)
    assert np.median(errors) < 1e-3 and errors.max() < 1e-2

    assert all(np.isfinite(model.error(**each.parameters)) for each in suggestions)
    assert suggestions[-1].worst_error_after < suggestions[0].worst_error_before
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).space.depth(trials), model.space.depth(trials)
    )


def test_the_domain_follows_a_thin_slab_and_knows_its_volume():
    random = np.random.default_rng(0)
    points = random.random((300, 7))
    points[:, 6] = points[:, :2].mean(axis=1) + 0.05 * points[:, 6]
    space, fresh = space_of(points[:200]), points[200:]
    assert space.contains(points[:200]).all() and space.contains(fresh).mean() > 0.85
    assert not space.contains(fresh + 0.1 * np.eye(7)[6]).any()
    anywhere = space.from_unit(random.random((50_000, 7)))
    assert space.hull_share == pytest.approx(space.contains(anywhere).mean(), rel=0.1)
    assert len(space.spread(500)) == pytest.approx(500, rel=0.15) and not space.fills_box


def test_the_domain_leaves_out_an_empty_region_but_no_cell_of_a_grid_and_no_angle():
    random = np.random.default_rng(0)
    square = random.random((300, 5))
    triangle = space_of(square[square[:, :2].sum(axis=1) < 1])
    assert triangle.contains(np.array([[0.3, 0.3, 0.5, 0.5, 0.5], [0.75, 0.75, 0.5, 0.5, 0.5]])).tolist() == [
        True,
        False,
    ]
    grid = np.reshape(np.meshgrid(*[[0.0, 0.5, 1.0]] * 5), (5, -1)).T
    assert space_of(grid).contains(np.full((1, 5), 0.25))[0]
    points = random.random((60, 6))
    assert space_of(points, p2=2 * np.pi).contains(points + 3 * np.eye(6)[2]).all()


def test_a_point_far_from_the_runs_or_not_finite_is_refused():
    points = np.random.default_rng(0).random((100, 5))
    points[:, 4] = 0.9 * points[:, 0] + 0.1 * points[:, 4]
    corner = {"p0": 0.1, "p1": 0.5, "p2": 0.5, "p3": 0.5, "p4": 0.9}
    for change, message in (({}, "neighbourhood of the runs"), ({"p1": np.nan}, "p1 = nan is outside")):
        with pytest.raises(ws.InputError, match=message):
            space_of(points).checked(corner | change)


def test_too_few_runs_give_an_error_or_a_model_that_says_it_is_too_poor():
    points = np.random.default_rng(2).random((24, 7))
    names = names_for(points)
    for runs, message in ((6, "do not span"), (20, "needs 21 or more")):
        with pytest.raises(ws.InputError, match=f"{message}.*--parameters"):
            fit_all(catalog_of(wild, points[:runs], names=names), parameters=names)
    model = ws.build(catalog_of(wild, points, names=names))
    assert "too poor to use" in model.caveats[0]
    trials = model.space.spread(100)
    truth = [np.interp(model.times, TIMES, wild(*point)[2, 2]) for point in trials]
    actual = np.median(ws.mismatch(model.waveforms(trials)[2, 2], truth))
    assert actual / 2 < model.held_out.medians((2, 2))[0] < 2 * actual
