"""Fixed, joint and sky priors, each against what reweighting a result with the default prior gives."""

import numpy as np
import pytest
from generated import GPS, SOURCE, TIMES, catalog_of, fit_all, in_time, injected, spectra_of
from scipy.special import logsumexp
from scipy.stats import gaussian_kde, norm, qmc

import wavesmith as ws
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.overlaps.exact import log_likelihood_ratio, sample_at
from wavesmith.sampling.mixture import Mixture
from wavesmith.sampling.sampler import Sampler


@pytest.fixture(scope="module")
def default(model):
    network, _ = injected(model, 9, ("H1", "L1"), omega=0.86)
    data = {"time": GPS, "strain": in_time(network), "psd": spectra_of(["H1", "L1"])}
    return ws.infer(model, **data, mass=(150, 400), f_min=20, f_max=400, samples=20_000)


def reweighted(result, log_ratio):
    return result.log_bayes_factor + logsumexp(log_ratio) - np.log(len(log_ratio))


def agrees_with_the_plain_likelihood(model, result):
    exact = [log_likelihood_ratio(model, result.network, sample_at(result.posterior, at)) for at in range(20)]
    return np.allclose(result.posterior["log_likelihood_ratio"][:20], exact, atol=0.05)


def test_the_log_prior_is_bilbys(model, default):
    bridge = pytest.importorskip("wavesmith.interop.bilby")
    result = ws.infer(
        model, like=default, priors={"dec": (0.1, 1.2), "omega": (0.82, 0.9, "log-uniform")}, samples=300
    )
    theirs = bridge.priors_of(model, result)
    expected = theirs.ln_prob({name: result.posterior[name] for name in theirs}, axis=0)
    np.testing.assert_allclose(result.log_prior, expected, atol=0.03)


@pytest.mark.parametrize(
    ("name", "value"),
    [("omega", 0.87), ("total_mass", 255.0), ("luminosity_distance", None), ("theta_jn", 0.9)],
)
def test_a_fixed_value_gives_the_savage_dickey_ratio(model, default, name, value):
    value = value or float(np.median(default.posterior[name]))
    fixed = ws.infer(model, like=default, priors={name: value}, samples=2000)
    nearest = np.abs(default.posterior[name] - value).argmin()
    free = {"omega": 1 / 0.13, "total_mass": 1 / 250, "theta_jn": np.sin(value) / 2}
    prior = free.get(name) or np.exp(default.log_prior[nearest]) * (
        0.13 * 250 * 0.2 * 16 * np.pi**3 / np.sin(default.posterior["theta_jn"][nearest])
    ) / np.cos(default.posterior["dec"][nearest])
    posterior = gaussian_kde(default.posterior[name], 0.07)(value)[0]
    assert np.all(fixed.posterior[name] == value) and agrees_with_the_plain_likelihood(model, fixed)
    assert fixed.log_bayes_factor - default.log_bayes_factor == pytest.approx(
        np.log(posterior / prior), abs=0.12
    )


@pytest.mark.parametrize("ra", [(2.5, 4.0), (5.0, 7.5), (-1.0, 1.0)])
def test_a_patch_of_sky(model, default, ra):
    patch = ws.infer(model, like=default, priors={"ra": ra, "dec": (-0.5, 1.0)}, samples=2000)

    def inside(posterior):
        return ((posterior["ra"] - ra[0]) % (2 * np.pi) < np.ptp(ra)) & (
            np.abs(posterior["dec"] - 0.25) < 0.75
        )

    area = np.ptp(ra) * (np.sin(1.0) + np.sin(0.5)) / (4 * np.pi)
    expected = reweighted(default, np.where(inside(default.posterior), -np.log(area), -np.inf))
    assert inside(patch.posterior).all() and agrees_with_the_plain_likelihood(model, patch)
    assert patch.log_bayes_factor == pytest.approx(expected, abs=0.15)


def test_a_known_position_and_everything_else_fixed_from_the_command_line(
    model, model_file, default, command, tmp_path
):
    default.save(tmp_path / "default")
    fixed = {name: SOURCE[name] for name in ("ra", "dec", "theta_jn", "total_mass")} | {"omega": 0.86}
    options = [word for name, value in fixed.items() for word in ("--prior", f"{name}={value}")]
    finished = command(
        "infer",
        model_file,
        "--like",
        tmp_path / "default",
        "-o",
        tmp_path / "out",
        "--samples",
        500,
        *options,
    )
    assert finished.returncode == 0, finished.stderr
    result = ws.load_result(tmp_path / "out")
    assert all(np.all(result.posterior[name] == value) for name, value in fixed.items())
    assert result.best_snr == pytest.approx(9, abs=0.05) and agrees_with_the_plain_likelihood(model, result)
    assert (
        "--prior ra=3.3 " in result.command and "fixed at 3.3" in (tmp_path / "out/report.html").read_text()
    )
    assert any("priors on ra differ" in remark for remark in ws.bayes_factor(result, default).remarks)


def test_a_joint_prior_is_normalised_and_kept_in_the_log_prior(model, default):
    def ridge(omega, mass):
        return 7 * np.exp(-(((mass - 250) / 60 - (omega - 0.86) / 0.03) ** 2))

    joint = ws.infer(model, like=default, priors={("omega", "total_mass"): ridge}, samples=2000)
    mean = ridge(np.linspace(0.8, 0.93, 400)[:, None], np.linspace(150, 400, 400)).mean()
    factor = np.log(ridge(default.posterior["omega"], default.posterior["total_mass"]) / mean)
    assert joint.log_bayes_factor == pytest.approx(reweighted(default, factor), abs=0.07)
    back = -np.log(ridge(joint.posterior["omega"], joint.posterior["total_mass"]) / mean)
    flat = Prior.chosen(model.space, {"total_mass": (150, 400)}).log_density(joint.posterior)
    np.testing.assert_allclose(flat - joint.log_prior, back, atol=0.01)
    with pytest.raises(ws.InputError, match="Give it again"):
        ws.infer(model, like=joint)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"dec": (10, 40)}, "in radians"),
        ({"ra": 200}, "in radians"),
        ({"ra": (0, 7)}, "in radians"),
        ({"omega": 2.0}, "inside the trained range"),
        ({"omega": float("nan")}, "finite"),
        ({("omega", "spin"): np.add}, "spin cannot be given"),
        ({("omega", "ra"): (0, 1)}, "function of 2 arrays"),
        ({("omega", "ra"): np.subtract}, "negative"),
        ({("ra", "dec"): lambda ra, dec: np.hypot(ra - 1, dec) < 0.01}, "fills too little"),
    ],
)
def test_a_bad_prior_is_named(model, default, priors, message):
    with pytest.raises(ws.InputError, match=message):
        ws.infer(model, like=default, priors=priors)


@pytest.mark.parametrize("dimensions", [11, 18, 30])
def test_the_sampler_has_no_ceiling_on_dimension(dimensions):
    class Gaussian:
        slow_dimensions, group_size, periodic_axes = 1, 1, ()

        def evaluate(self, points, wanted, random):
            return norm(0.45, 0.1).logpdf(points).sum(axis=2), 0.0, points[..., :1]

    Gaussian.dimensions = dimensions
    sampler = Sampler(Gaussian(), Mixture.over_cube(dimensions), np.random.default_rng(0))
    sampler.adapt()
    draws = sampler.sample(1600, 1000)
    assert abs(draws.log_evidence) < 4 * draws.log_evidence_error < 0.15


def seven_parameters(*point):
    width, pitch = 20 + 4 * point[0] + 2 * point[3], 0.36 + 0.05 * point[1] + 0.02 * point[4]
    turn = pitch * TIMES + (0.3 * point[2] + 0.1 * point[5]) * np.tanh(TIMES / 20)
    return {(2, 2): (1 + 0.3 * point[6]) * np.exp(-((TIMES / width) ** 2) - 1j * turn) / 200}


def test_seven_parameters_on_a_model_and_on_its_runs():
    catalog = catalog_of(seven_parameters, qmc.Sobol(7, seed=0).random(64), names="abcdefg")
    model = fit_all(catalog)
    network, _ = injected(model, 12, ("H1", "L1"), **dict.fromkeys("abcdefg", 0.5))
    data = {"time": GPS, "strain": in_time(network), "psd": spectra_of(["H1", "L1"])}
    result = ws.infer(model, **data, mass=(200, 300), f_min=20, f_max=300, samples=500)
    assert result.converged and agrees_with_the_plain_likelihood(model, result)
    direct = ws.infer(ws.Catalog.from_runs(catalog.runs[:21]), like=result, samples=200)
    assert direct.log_bayes_factor == pytest.approx(result.log_bayes_factor, abs=0.3)
