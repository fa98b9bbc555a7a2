"""ln B of GW190521: over ten seeds, by plain importance sampling in Bilby, and against a surrogate.

Usage: python -m benchmarks.black_holes.evidence [seeds] [plain] [surrogate]. `plain` needs scikit-learn.
"""

import sys
import tempfile
from pathlib import Path

import bilby
import numpy as np
from scipy.special import logsumexp

import wavesmith as ws
from benchmarks.black_holes.bilby_peer import detectors_from_files, generator
from benchmarks.common import GW190521

FITTED = ("mass_1", "mass_2", "a_1", "a_2", "tilt_1", "tilt_2", "phi_jl", "theta_jn", "ra", "dec")
DRAWS = 80_000


def seeds():
    results = [ws.infer("IMRPhenomXPHM", **GW190521, seed=seed) for seed in range(10)]
    print([(round(each.log_bayes_factor, 3), round(each.log_bayes_factor_error, 3)) for each in results])
    values, errors = np.array([(each.log_bayes_factor, each.log_bayes_factor_error) for each in results]).T
    print(
        f"ten seeds: ln B = {values.mean():.3f}, scatter {values.std(ddof=1):.3f}, quoted {errors.mean():.3f}"
    )


def bilby_priors(time):
    """Uniform in the components' masses; `plain` cuts that to a total of 150 to 400 and a ratio up to 6."""
    priors = bilby.gw.prior.BBHPriorDict()
    for name in ("chirp_mass", "mass_ratio", "mass_1", "mass_2"):
        del priors[name]
    priors["luminosity_distance"] = bilby.gw.prior.UniformComovingVolume(
        10, 10000, cosmology="Planck15", name="luminosity_distance"
    )
    priors["geocent_time"] = bilby.core.prior.Uniform(time - 0.1, time + 0.1)
    return priors


def plain():
    """Bilby sums over time and distance. wavesmith's posterior only places the proposal."""
    from sklearn.mixture import GaussianMixture

    result = ws.infer("IMRPhenomXPHM", **GW190521, mass=(150, 400), duration=4, f_max=256, samples=10_000)
    print(
        f"wavesmith: ln B = {result.log_bayes_factor:.2f} +/- {result.log_bayes_factor_error:.2f}", flush=True
    )
    priors = bilby_priors(GW190521["time"])
    with tempfile.TemporaryDirectory() as folder:
        likelihood = bilby.gw.GravitationalWaveTransient(
            detectors_from_files(GW190521, result.settings),
            generator(result.settings),
            priors=priors,
            time_marginalization=True,
            distance_marginalization=True,
            distance_marginalization_lookup_table=str(Path(folder) / "table.npz"),
        )
    samples = np.column_stack([result.posterior[name] for name in FITTED])
    samples[:, 8] = (samples[:, 8] + 1.5) % (2 * np.pi)  # the cut goes between the peaks
    mean, spread = samples.mean(axis=0), samples.std(axis=0)
    proposal = GaussianMixture(40, random_state=0, max_iter=50, reg_covar=1e-5).fit((samples - mean) / spread)
    proposal.covariances_ *= 1.3
    proposal.precisions_cholesky_ /= np.sqrt(1.3)
    scaled = proposal.sample(DRAWS)[0]
    drawn = dict(zip(FITTED, (scaled * spread + mean).T, strict=True))
    log_weights = sum(priors[name].ln_prob(drawn[name]) for name in FITTED[2:])
    drawn["ra"] = (drawn["ra"] - 1.5) % (2 * np.pi)
    total, ratio = drawn["mass_1"] + drawn["mass_2"], drawn["mass_1"] / drawn["mass_2"]
    area = (400**2 - 150**2) / 2 * (1 / 2 - 1 / 7)
    inside = (total > 150) & (total < 400) & (ratio > 1) & (ratio < 6)
    log_weights += (
        np.where(inside, -np.log(area), -np.inf) - proposal.score_samples(scaled) + np.log(spread).sum()
    )
    bilby.core.utils.random.seed(0)
    drawn |= priors.sample_subset([name for name in priors if name not in drawn], DRAWS)
    for index in np.flatnonzero(np.isfinite(log_weights)):
        log_weights[index] += likelihood.log_likelihood_ratio(
            {name: float(values[index]) for name, values in drawn.items()}
        )
    summed = logsumexp(log_weights)
    print(
        f"plain: ln B = {summed - np.log(DRAWS):.2f} +/- {np.linalg.norm(np.exp(log_weights - summed)):.2f}"
    )


def surrogate():
    model = ws.build(approximant="IMRPhenomTHM", mass_ratio=(1, 4), spin=(0, 0))
    first = ws.infer(model, **GW190521, mass=(150, 400), f_min=20)
    second = ws.infer("IMRPhenomTHM", like=first, priors={"a_1": 0, "a_2": 0}, samples=1000)
    assert not ws.bayes_factor(first, second).remarks
    for name, each in (("surrogate", first), ("IMRPhenomTHM", second)):
        print(f"{name}: ln B = {each.log_bayes_factor:.2f} +/- {each.log_bayes_factor_error:.2f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["seeds", "plain", "surrogate"]:
        globals()[part]()
