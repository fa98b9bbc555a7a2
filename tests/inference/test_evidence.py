"""Bayes factors and posteriors against answers found without the sampler."""

import bilby
import numpy as np
import pytest
from astropy.cosmology import Planck15
from generated import GPS, TIMES, analysed, catalog_of, fit_all, injected
from scipy.special import logsumexp
from scipy.stats import kstest, norm, qmc

import wavesmith as ws
from wavesmith.inference.cosmology import redshift
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.simulation import inject, with_noise
from wavesmith.sampling.mixture import Mixture
from wavesmith.sampling.sampler import Sampler
from wavesmith.sampling.screening import ScreeningSampler


def brute_force(model, network, masses, omegas, distance=(100.0, 3000.0)):
    """ln B at each mass for one detector and a prior uniform in distance, by sums over grids.

    With one detector, the sky and the polarisation act only through F+ and Fx; those, the inclination, the
    phase and the distance are a Sobol sequence. Nothing of the tables, the kernel or the sampler is used.
    """
    u = qmc.Sobol(6, seed=1).random(2**13)
    cos_zenith, azimuth, psi = 2 * u[:, 0] - 1, 2 * np.pi * u[:, 1], np.pi * u[:, 2]
    along, across = (1 + cos_zenith**2) / 2 * np.cos(2 * azimuth), cos_zenith * np.sin(2 * azimuth)
    plus, cross = (
        along * np.cos(2 * psi) - across * np.sin(2 * psi),
        along * np.sin(2 * psi) + across * np.cos(2 * psi),
    )
    cosine, twice_phase = 2 * u[:, 3] - 1, 4 * np.pi * u[:, 4]
    # Weights of three spectra: (2,2) seen face on, in plus and in cross, and (2,0) seen edge on.
    even, turn = (1 + cosine**2) / 2, np.exp(1j * twice_phase)
    weights = np.column_stack(
        [
            plus * even * turn.real + cross * cosine * turn.imag,
            cross * cosine * turn.real - plus * even * turn.imag,
            plus * (1 - cosine**2),
        ]
    )
    weights /= (distance[0] + u[:, 5] * np.ptp(distance))[:, None]
    shifted = network.whitened[0] * np.exp(
        2j * np.pi * np.outer(np.linspace(-0.1, 0.1, 161), network.frequencies_hz)
    )

    logs = np.empty((len(masses), len(omegas)))
    for row, mass in enumerate(masses):
        for column, omega in enumerate(omegas):
            face_on = model.polarizations(network.frequencies_hz, mass, 1.0, 0.0, 0.0, omega=omega)
            edge_on = (
                model.polarizations(network.frequencies_hz, mass, 1.0, np.pi / 2, 0.0, omega=omega)["plus"]
                - face_on["plus"] / 2
            )
            spectra = np.array([face_on["plus"], face_on["cross"], edge_on]) * network.whitener[0]
            with_data, gram = (spectra.conj() @ shifted.T).real, (spectra @ spectra.conj().T).real
            values = weights @ with_data - 0.5 * np.einsum("ia,ab,ib->i", weights, gram, weights)[:, None]
            logs[row, column] = logsumexp(values) - np.log(values.size)
    return logsumexp(logs, axis=1) - np.log(len(omegas))


def middles(lower, upper, count):
    return lower + (upper - lower) * (np.arange(count) + 0.5) / count


def test_two_peaks_in_mass_agree_with_brute_force(model):
    network, first = injected(model, 7.0, ("H1",), omega=0.86, total_mass=170.0, geocent_time=GPS - 0.04)
    network, _ = inject(model, network, {**first, "total_mass": 380.0, "geocent_time": GPS + 0.04}, 6.9)
    masses = middles(120, 520, 50)
    logs = brute_force(model, network, masses, middles(0.85, 0.87, 2))
    outcome = analysed(
        model,
        network,
        samples=5000,
        total_mass=(120, 520),
        omega=(0.85, 0.87),
        luminosity_distance=(100, 3000, "uniform"),
    )
    light = np.exp(logsumexp(logs[masses < 248]) - logsumexp(logs))
    assert (
        0.1 < light < 0.9
        and logs[(masses > 220) & (masses < 290)].min()
        < min(logs[masses < 220].max(), logs[masses > 290].max()) - 1.5
    )
    assert outcome.log_bayes_factor == pytest.approx(logsumexp(logs) - np.log(len(masses)), abs=0.1)
    assert np.mean(outcome.samples["total_mass"] < 248) == pytest.approx(light, abs=0.03)


def test_a_wider_prior_costs_exactly_its_width(model):
    network, _ = injected(model, 25, omega=0.86)
    narrow, wide = (analysed(model, network, total_mass=span) for span in ((200, 320), (60, 900)))
    assert narrow.log_bayes_factor - wide.log_bayes_factor == pytest.approx(np.log(840 / 120), abs=0.06)


def test_a_distance_prior_that_excludes_the_source_still_converges(model):
    network, truth = injected(model, 20, omega=0.86)
    nearest = 5 * truth["luminosity_distance"]
    first, second = (
        analysed(model, network, seed, luminosity_distance=(nearest, 3 * nearest)) for seed in (0, 1)
    )
    assert first.converged and first.samples["luminosity_distance"].min() >= nearest
    assert first.log_bayes_factor == pytest.approx(second.log_bayes_factor, abs=0.08)


def test_where_nothing_can_be_heard_the_posterior_is_the_prior(model):
    outcome = analysed(
        model, injected(model, 1e-4, omega=0.86)[0], samples=4000, luminosity_distance=(1e5, 2e5)
    )
    samples = outcome.samples
    shares = [
        (samples["total_mass"] - 150) / 250,
        (samples["omega"] - 0.8) / 0.13,
        (samples["geocent_time"] - GPS + 0.1) / 0.2,
        *((1 + each) / 2 for each in (np.cos(samples["theta_jn"]), np.sin(samples["dec"]))),
        *(
            samples[name] / period
            for name, period in (("ra", 2 * np.pi), ("phase", 2 * np.pi), ("psi", np.pi))
        ),
    ]
    assert outcome.log_bayes_factor == pytest.approx(0, abs=0.04)
    assert max(kstest(each, "uniform").statistic for each in shares) < 0.03


def test_on_pure_noise_the_mean_bayes_factor_is_one(model):
    silence = injected(model, 1e-6, ("H1", "L1"), omega=0.86)[0]
    values = [
        analysed(model, with_noise(silence, np.random.default_rng(seed)), samples=300).log_bayes_factor
        for seed in range(8)
    ]
    assert 0.7 < np.mean(np.exp(values)) < 1.4


@pytest.mark.parametrize(
    ("snr", "detectors"), [(8, ("H1", "L1", "V1")), (100, ("H1", "L1", "V1")), (15, ("L1",))]
)
def test_the_truth_is_recovered(model, snr, detectors):
    network, truth = injected(model, snr, detectors, omega=0.86)
    outcome = analysed(model, network)
    assert outcome.converged and outcome.table_error < 0.05
    assert outcome.best_fit["log_likelihood_ratio"] == pytest.approx(snr**2 / 2, abs=0.6)
    for name in ("total_mass", "omega"):
        assert 0.02 < np.mean(outcome.samples[name] < truth[name]) < 0.98


def test_a_model_with_only_m_zero_is_sampled():
    model = fit_all(
        catalog_of(
            lambda omega: {(2, 0): np.exp(-((TIMES / 20) ** 2)) * np.cos(omega * TIMES) / 200},
            np.linspace(0.35, 0.45, 9),
        )
    )
    network, _ = injected(model, 16, omega=0.4)
    outcome = analysed(model, network)
    assert outcome.converged and outcome.best_fit["log_likelihood_ratio"] == pytest.approx(128, abs=0.6)
    assert kstest(outcome.samples["phase"] / (2 * np.pi), "uniform").statistic < 0.05


def test_ten_seeds_scatter_as_quoted_on_real_data(model, gw190521):
    results = [ws.infer(model, **gw190521, seed=seed) for seed in range(10)]
    scatter = np.std([each.log_bayes_factor for each in results], ddof=1)
    quoted = np.mean([each.log_bayes_factor_error for each in results])
    assert scatter < 0.1 and 0.45 < scatter / quoted < 1.8  # what 9 degrees of freedom allow at 99%
    assert min(each.effective_samples for each in results) >= 5000


class ThreePeaks:
    """Narrow Gaussians of known weights; one is cut in half by the cube, one wraps round it."""

    dimensions, slow_dimensions, group_size, periodic_axes = 5, 2, 4, (4,)
    peaks = (
        (0.7, [0.3] * 5, 0.02),
        (0.28, [0.7, 0.7, 0.7, 0.7, 0.005], 0.02),
        (0.04, [0.0, 0.7, 0.3, 0.7, 0.5], 0.04),
    )

    def evaluate(self, points, wanted, random):
        terms = []
        for weight, centre, width in self.peaks:
            offsets = points - centre
            offsets[..., 4] = (offsets[..., 4] + 0.5) % 1 - 0.5
            terms.append(np.log(weight) + norm(0, width).logpdf(offsets).sum(axis=-1))
        return np.logaddexp.reduce(terms), 0.0, np.argmax(terms, axis=0)[..., None]


@pytest.mark.parametrize("seed", range(3))
def test_the_sampler_weighs_separate_peaks(seed):
    sampler = Sampler(ThreePeaks(), Mixture.over_cube(5), np.random.default_rng(seed))
    sampler.adapt()
    draws = sampler.sample(8000, 5000)
    assert abs(draws.log_evidence) < 4 * draws.log_evidence_error < 0.06
    np.testing.assert_allclose(
        np.bincount(draws.details[:, 0], draws.weights), [0.7, 0.28, 0.02], rtol=0.25, atol=0
    )


def test_the_distance_prior_and_the_redshift_are_planck15s():
    redshifts = np.geomspace(0.002, 3, 40)
    distances = Planck15.luminosity_distance(redshifts).value
    np.testing.assert_allclose(redshift(distances), redshifts, rtol=1e-4)
    theirs = bilby.gw.prior.UniformComovingVolume(10, 10000, cosmology="Planck15", name="luminosity_distance")
    shares = np.geomspace(1e-4, 1, 30)
    np.testing.assert_allclose(
        Distribution.chosen("distance", (10, 10000, "comoving")).quantile(shares),
        theirs.rescale(shares),
        rtol=2e-3,
    )


class DearPeaks(ThreePeaks):
    slow_dimensions, group_size = 5, 1

    def outline(self, points):
        return points, np.zeros(len(points))

    def taught_by(self, details, log_weights, random):
        return self


@pytest.mark.parametrize("seed", range(3))
def test_screening_keeps_the_weights_of_separate_peaks(seed):
    sampler = ScreeningSampler(DearPeaks(), Mixture.over_cube(5), np.random.default_rng(seed))
    sampler.adapt()
    draws = sampler.sample(8000, 5000)
    assert sampler.emulator is not None and sampler.evaluations < 80_000
    assert abs(draws.log_evidence) < 4 * draws.log_evidence_error < 0.06
    shares = np.bincount(draws.details[:, 0], draws.weights, 3)
    np.testing.assert_allclose(shares, [0.7, 0.28, 0.02], rtol=0.25, atol=0)
