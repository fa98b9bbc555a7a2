"""What `build` makes of catalogs of every shape. Signed values are compared wherever they are defined."""

from dataclasses import replace

import numpy as np
import pytest
from generated import TIMES, catalog_of, fit_all, head_on
from scipy.interpolate import CubicSpline, interp1d
from scipy.optimize import curve_fit

import wavesmith as ws
from wavesmith.surrogate.published.eim import empirical_interpolant
from wavesmith.surrogate.published.svd import svd_basis

OMEGAS = np.linspace(0.8, 0.93, 14)
BETWEEN = 0.8875


def gaussian(series):
    """(t0, A) by SciPy's own fit."""
    shape = lambda t, t0, a, s: a * np.exp(-(((t - t0) / s) ** 2))  # noqa: E731
    fine = np.arange(TIMES[0], TIMES[-1], 0.05)
    return curve_fit(
        shape,
        fine,
        np.abs(CubicSpline(TIMES, series)(fine)),
        (1, np.abs(series).max(), 20),
        ftol=1e-14,
        xtol=1e-12,
    )[0][:2]


def centred(modes, dominant, times):
    peak = gaussian(modes[dominant])[0]
    return {mode: CubicSpline(TIMES - peak, series)(times) for mode, series in modes.items()}


def assert_close(found, expected, share):
    np.testing.assert_allclose(found, expected, atol=share * np.abs(expected).max())


@pytest.mark.parametrize("method", ["auto", "svd", "eim"])
def test_modes_keep_their_signs_and_relative_times(method):
    model = fit_all(catalog_of(head_on, OMEGAS), method)
    modes, expected = model.modes(omega=BETWEEN), centred(head_on(BETWEEN), (2, 2), model.times)
    for mode in expected:
        assert_close(modes[mode], expected[mode], 1e-3)
    np.testing.assert_array_equal(modes[2, -2], modes[2, 2].conj())


def test_svd_is_the_papers_recipe_written_out():
    grid, sparse = np.linspace(-150, 150, 3001), OMEGAS[::2]  # sparse, so that a different recipe would show
    fits = np.array([gaussian(head_on(omega)[2, 2]) for omega in sparse])
    rows = np.array(
        [
            CubicSpline(TIMES - t0, head_on(omega)[2, 2])(grid) / a * (grid >= -100)
            for omega, (t0, a) in zip(sparse, fits, strict=True)
        ]
    )
    basis = np.linalg.svd(rows, full_matrices=False)[2][:3]
    expected = (
        interp1d(sparse, fits[:, 1], "cubic")(BETWEEN)
        * interp1d(sparse, rows @ basis.conj().T, "cubic", axis=0)(BETWEEN)
        @ basis
    )
    model = fit_all(catalog_of(head_on, sparse), "svd", basis_size=3)
    np.testing.assert_allclose(model.times, grid)
    assert_close(model.modes(omega=BETWEEN)[2, 2], expected, 3e-4)


def test_the_empirical_interpolant_is_one_at_its_own_node():
    rows = np.array([head_on(omega)[2, 2] for omega in OMEGAS])
    nodes, basis = empirical_interpolant(svd_basis(rows, 9))
    np.testing.assert_allclose(basis[:, nodes], np.eye(9), atol=1e-9)
    assert_close(rows[:, nodes] @ basis, rows, 1e-4)


def noisy(modes, seed, level=3e-3):
    random, peak = np.random.default_rng(seed), max(np.abs(series).max() for series in modes.values())
    return {
        mode: series + level * peak * random.standard_normal(2 * len(TIMES)).view(complex)
        for mode, series in modes.items()
    }


@pytest.mark.parametrize("level", [1e-5, 3e-3])
def test_a_collision_along_z_keeps_only_m_zero(level):
    def along_z(omega):
        return {(2, 0): head_on(omega)[2, 0], (2, 2): 0 * TIMES, (2, 1): 0 * TIMES}

    model = fit_all(catalog_of(lambda omega: noisy(along_z(omega), int(omega * 1e4), level), OMEGAS))
    assert (model.dominant_mode, list(model.modes(omega=BETWEEN))) == ((2, 0), [(2, 0)])
    assert_close(
        model.modes(omega=BETWEEN)[2, 0],
        centred(along_z(BETWEEN), (2, 0), model.times)[2, 0],
        0.002 + 6 * level,
    )
    strain = model.polarizations([60.0], 250, 500, theta_jn=1.0, phase=0.3, omega=BETWEEN)
    assert abs(strain["cross"][0]) < 0.01 * abs(strain["plus"][0])


def along_x(omega, angle=0.0):
    real = head_on(omega)[2, 0]
    return {(2, 0): -0.5 * real, (2, 2): np.sqrt(3 / 8) * real * np.exp(2j * angle)}


def test_a_collision_along_x_stays_real():
    model = fit_all(catalog_of(along_x, OMEGAS))
    modes = model.modes(omega=BETWEEN)
    assert not modes[2, 2].imag.any() and not model.provenance["mirrored_runs"]
    for mode, expected in centred(along_x(BETWEEN), (2, 2), model.times).items():
        assert_close(modes[mode], expected, 2e-3)


def test_collisions_along_scattered_axes_are_lined_up():
    angles = iter(np.random.default_rng(1).uniform(0, np.pi, len(OMEGAS)))
    model = fit_all(catalog_of(lambda omega: along_x(omega, next(angles)), OMEGAS))
    expected = centred(along_x(BETWEEN), (2, 2), model.times)
    assert_close(np.abs(model.modes(omega=BETWEEN)[2, 2]), np.abs(expected[2, 2]), 2e-3)
    assert_close(model.modes(omega=BETWEEN)[2, 0], expected[2, 0], 2e-3)


def test_modes_that_are_not_mirror_images_are_both_fitted():
    def lopsided(omega):
        return {(2, 2): head_on(omega)[2, 2], (2, -2): 0.8j * head_on(omega)[2, 2].conj()}

    modes = fit_all(catalog_of(lopsided, OMEGAS)).modes(omega=BETWEEN)
    assert_close(modes[2, -2], 0.8j * modes[2, 2].conj(), 1e-3)


def test_junk_is_outside_the_window_and_faint_ripples_do_not_move_it(model):
    assert (
        np.abs(model.modes(omega=0.85)[2, 2][model.times < -100]).max()
        < 1e-3 * np.abs(model.modes(omega=0.85)[2, 2]).max()
    )
    plain = fit_all(catalog_of(head_on, OMEGAS))
    ripple = 1e-8 * 0.005 * np.sin(0.7 * TIMES)
    rippled = fit_all(
        catalog_of(
            lambda omega: {
                mode: (series + ripple).astype(np.complex64) for mode, series in head_on(omega).items()
            },
            OMEGAS,
        )
    )
    np.testing.assert_array_equal(plain.times, rippled.times)
    assert plain.transform.start_taper_m == rippled.transform.start_taper_m


def test_drift_raises_the_lowest_trusted_frequency():
    def drifting(omega):
        return {mode: series + 3e-5 * np.exp(-((TIMES / 70) ** 2)) for mode, series in head_on(omega).items()}

    clean, drifted = (fit_all(catalog_of(family, OMEGAS)) for family in (head_on, drifting))
    assert clean.lowest_trusted_mf < 0.005
    frequencies = np.linspace(1, 2, 20) * drifted.lowest_trusted_mf / (100 * 4.925e-6)
    for scale, trusted in ((1.0, True), (0.1, False)):
        first, second = (
            each.polarizations(scale * frequencies, 100, 1, 0.0, 0.0, omega=BETWEEN)["plus"]
            for each in (clean, drifted)
        )
        assert (np.abs(np.abs(first) - np.abs(second)).max() < 0.1 * np.abs(first).max()) == trusted


def test_array_parameters_add_leading_axes(model):
    omegas = np.array([[0.81, 0.85, 0.9], [0.8, 0.93, 0.87]])
    assert model.modes(omega=omegas)[2, 0].shape == (2, 3, len(model.times))
    assert_close(model.modes(omega=omegas)[2, 2][1, 2], model.modes(omega=0.87)[2, 2], 1e-7)
    assert model.error(omega=omegas).shape == (2, 3)
    assert model.modes(omega=[])[2, 2].shape == (0, len(model.times))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"omega": 0.94}, "0.8 to 0.93"),
        ({"omega": [0.85, np.nan]}, "0.8 to 0.93"),
        ({"omgea": 0.85}, "takes the parameters omega"),
        ({"omega": "high"}, "numbers"),
    ],
)
def test_bad_parameters_are_named(model, given, message):
    with pytest.raises(ws.InputError, match=message):
        model.modes(**given)


def with_run(catalog, index, **changes):
    return replace(
        catalog, runs=tuple(replace(run, **changes) if at == index else run for at, run in enumerate(catalog))
    )


def test_three_runs_are_enough_and_two_are_not():
    assert (
        ws.mismatch(
            fit_all(catalog_of(head_on, [0.85, 0.86, 0.87])).modes(omega=0.855)[2, 2],
            fit_all(catalog_of(head_on, np.linspace(0.85, 0.87, 6))).modes(omega=0.855)[2, 2],
        )
        < 1e-3
    )
    with pytest.raises(ws.InputError, match="needs 3 or more"):
        ws.build(catalog_of(head_on, [0.85, 0.86]))


@pytest.mark.parametrize("method", ["auto", "svd"])
def test_two_runs_at_one_point_are_averaged_if_they_agree(method):
    catalog = catalog_of(head_on, [*OMEGAS, OMEGAS[4]])
    assert "run004 and run014 have the same parameters and agree" in " ".join(
        fit_all(catalog, method).remarks
    )
    with pytest.raises(ws.InputError, match="run004 and run014 have the same parameters but different"):
        fit_all(with_run(catalog, 14, modes=head_on(0.93)), method)


def test_runs_with_different_modes_share_what_they_can():
    catalog = with_run(catalog_of(head_on, OMEGAS), 3, modes={(2, 2): head_on(OMEGAS[3])[2, 2]})
    model = fit_all(catalog)
    assert model.fitted_modes == ((2, 2),) and "(2,0), which only some runs hold" in model.remarks[0]
    with pytest.raises(ws.InputError, match=r"\(2,0\) is missing from run003"):
        fit_all(catalog, modes=[(2, 2), (2, 0)])


def test_what_cannot_be_fitted_is_refused_by_name():
    catalog = catalog_of(head_on, OMEGAS)
    kept = (TIMES < -30) | (TIMES > -10)
    broken = {
        "adm_mass": with_run(catalog, 2, units="code"),
        "mixes psi4 with strain": with_run(catalog, 2, quantity="strain"),
        "run002: has no samples from t = -30.5 to -9.5": with_run(
            catalog,
            2,
            times=TIMES[kept],
            modes={mode: series[kept] for mode, series in catalog[2].modes.items()},
        ),
        "run002: has values that are not finite": with_run(
            catalog,
            2,
            modes={mode: np.where(kept, series, np.nan) for mode, series in catalog[2].modes.items()},
        ),
        "no parameter varies": replace(
            catalog, runs=tuple(replace(run, parameters={"omega": 0.8}) for run in catalog)
        ),
    }
    for message, each in broken.items():
        with pytest.raises(ws.InputError, match=message):
            fit_all(each)
    for message, options in {
        "All runs share --window": {"window": (-400, 90)},
        "is no mode": {"modes": [(2, 3)]},
        "svd or eim only": {"basis_size": 3},
    }.items():
        with pytest.raises(ws.InputError, match=message):
            fit_all(catalog, **options)


def test_one_corrupt_run_in_59_does_not_spoil_its_neighbours(stand_in, tmp_path):
    run = stand_in["eco30"]
    bump = 1 + 0.3 * np.exp(-(((run.times - run.merger().time - 5) / 4) ** 2))
    corrupt = with_run(stand_in, 29, modes={mode: series * bump for mode, series in run.modes.items()})
    nearby = run.parameters["omega"] + 0.001
    truth = ws.build(stand_in, "svd").modes(omega=nearby)[2, 2]
    screened, forced = ws.build(corrupt, "svd"), ws.build(corrupt, "svd", keep=["eco30"])
    assert (
        ws.mismatch(screened.modes(omega=nearby)[2, 2], truth)
        < 2e-6
        < 1e-3
        < ws.mismatch(forced.modes(omega=nearby)[2, 2], truth)
    )
    screened.save(tmp_path / "model.h5")
    assert list(ws.load_model(tmp_path / "model.h5").provenance["left_out"]) == ["eco30"]


def test_one_name_may_come_without_a_list(stand_in):
    few = stand_in.without(*stand_in.names[8:])
    model = ws.build(few, "svd", keep="eco03", exclude="eco05", parameters="omega")
    assert [model.provenance["options"][name] for name in ("keep", "exclude")] == [["eco03"], ["eco05"]]
    assert "eco05" not in model.provenance["runs"] and list(model.parameters) == ["omega"]
    command = ws.compare(few, sweeps=False, keep="eco03", exclude="eco05", parameters="omega").summary[
        "command"
    ]
    assert "--keep eco03 --exclude eco05 --parameters omega" in command
