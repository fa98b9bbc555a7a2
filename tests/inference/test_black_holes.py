"""Inference with LAL's approximants, against Bilby, cogwheel, and sums by brute force."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pytest
from generated import GPS, gaussian_strain, spectra_of
from scipy.special import logsumexp
from scipy.stats import kstest, vonmises_fisher

import wavesmith as ws
from wavesmith.detector.geometry import response
from wavesmith.inference.black_holes.bank import scan_bank
from wavesmith.inference.black_holes.coordinates import BinaryCoordinates
from wavesmith.inference.black_holes.engine import BinaryAnalysis
from wavesmith.inference.black_holes.hypothesis import BlackHoles
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.simulation import as_strains, inject, silent_network, with_noise
from wavesmith.sources.approximant import Approximant
from wavesmith.sources.lal_calls import LalModel

bilby = pytest.importorskip("bilby")
from benchmarks.black_holes.agreement import AS_COGWHEEL, divergences  # noqa: E402
from benchmarks.black_holes.bilby_peer import detectors_from_files, differences, generator  # noqa: E402
from benchmarks.common import event_options  # noqa: E402
from wavesmith.interop.bilby import to_bilby_result  # noqa: E402

SEEN = {"theta_jn": 1.0, "phase": 2.0, "psi": 0.6, "ra": 1.2, "dec": -0.4, "geocent_time": GPS + 0.02}
ALIGNED = {"total_mass": 120.0, "mass_ratio": 3.0, "chi_1": 0.3, "chi_2": -0.2}
TILTED = {"a_1": 0.7, "a_2": 0.4, "tilt_1": 1.1, "tilt_2": 2.2, "phi_12": 0.8, "phi_jl": 4.0}


@pytest.fixture(scope="module")
def folder(command, gw190521, tmp_path_factory):
    folder = tmp_path_factory.mktemp("precessing")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in AS_COGWHEEL.items() if name != "mass"]
    line = ("infer", "IMRPhenomXPHM", *event_options(gw190521), "--mass", 150, 400, *options, "-o", folder)
    finished = command(*line)
    assert finished.returncode == 0, finished.stderr
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return ws.load_result(folder)


def test_the_likelihood_is_bilbys(result, gw190521):
    assert result.verdict == "signal" and result.effective_samples >= 5000
    detectors = detectors_from_files(gw190521, result.settings)
    assert np.abs(differences(detectors, result, 100, multibanding=False)).max() < 0.1
    assert np.quantile(np.abs(differences(detectors, result, 100, multibanding=True)), 0.95) < 0.1


def test_a_published_psd_is_kept_where_the_signal_is(result, model, gw190521):
    """Virgo's is too low above 860 Hz, which the default band reaches and that of `result` does not."""
    whole = ws.infer(model, **gw190521, duration=8, samples=100).network
    heard = whole.frequencies_hz <= 512
    np.testing.assert_allclose(whole.psd[:, heard], result.network.psd, rtol=1e-9)


def test_the_posterior_is_cogwheels(result):
    assert max(divergences(result).values()) < 0.01


def test_the_columns_have_bilbys_meanings(result):
    exported = to_bilby_result(result)
    posterior, conversion = exported.posterior[:200], bilby.gw.conversion
    given = posterior[["mass_1", "mass_2", *TILTED, "theta_jn", "phase", "luminosity_distance"]]
    theirs = conversion.generate_all_bbh_parameters(given.assign(reference_frequency=11.0))
    masses = [f"{name}{frame}" for name in ("chirp_mass", "total_mass") for frame in ("", "_source")]
    for name in ("mass_ratio", "chi_eff", "chi_p", "mass_1_source", "mass_2_source", *masses):
        np.testing.assert_allclose(posterior[name], theirs[name], rtol=2e-4, atol=1e-9, err_msg=name)
    assert result.posterior["mass_ratio"].min() >= 1
    # Uniform in the components' masses.
    density = exported.priors["total_mass"].prob(250) * exported.priors["mass_ratio"].prob(0.5)
    assert density == pytest.approx(250 / 1.5**2 / ((400**2 - 150**2) / 2 * (1 / 2 - 1 / 7)), rel=1e-3)


def test_the_page_and_its_figures_name_the_model(result, folder):
    page = (folder / "report.html").read_text()
    assert all(
        words in page for words in ("Heavier mass, source frame", "Remnant&#39;s spin", "Effective spin")
    )
    figures = ws.figures(result)
    assert all("IMRPhenomXPHM" in each.get_suptitle() for each in figures.values())
    assert all(axes.collections for axes in figures["marginals"].axes)  # the prior
    assert "square degrees" in figures["sky"].axes[0].get_title()


def test_the_printed_command_has_the_same_prior(result):
    words = shlex.split(result.command)
    assert words[2] == "IMRPhenomXPHM" and words[words.index("--f-ref") + 1] == "11.0"
    pairs = (words[at + 1].split("=") for at, word in enumerate(words) if word == "--prior")
    choices = {name: text.split(",") for name, text in pairs} | {
        "total_mass": words[words.index("--mass") + 1 :][:2]
    }
    assert BlackHoles("IMRPhenomXPHM", None).prior(choices).described()["priors"] == result.settings["priors"]


def test_equal_holes_without_spin_leave_the_known_remnant():
    from wavesmith.sources.binary_quantities import mass_columns, spin_columns

    columns = {"mass_ratio": np.ones(1), "total_mass": np.ones(1), "redshift": np.zeros(1)}
    remnant = mass_columns(columns | spin_columns(columns))
    # Scheel et al., arXiv:0810.1767.
    assert (remnant["final_mass"][0], remnant["final_spin"][0]) == pytest.approx((0.95162, 0.68646), abs=3e-4)


@pytest.mark.parametrize(
    ("name", "f_min"),
    [("IMRPhenomTPHM", 15.0), ("IMRPhenomXO4a", 15.0), ("SEOBNRv4PHM", 15.0), ("NRSur7dq2", 20.0)],
)
def test_other_approximants_give_bilbys_waves(name, f_min, data, monkeypatch):
    monkeypatch.setenv("LAL_DATA_PATH", str(data / "models"))
    settings = {"model": name, "duration": 4, "f_ref": 15.0, "f_min": f_min, "f_max": 512}
    binary = {
        "total_mass": 110.0,
        "mass_ratio": 1.75,
        "luminosity_distance": 900.0,
        "theta_jn": 1.0,
        "phase": 2.0,
        **TILTED,
    }
    waves = generator(settings | ({"f_min": 0} if name == "NRSur7dq2" else {}))
    theirs = waves.frequency_domain_strain(binary | {"mass_1": 70.0, "mass_2": 40.0})
    band = (waves.frequency_array >= 25) & (waves.frequency_array <= 250)
    ours = Approximant(name, 15.0, f_min).polarizations(waves.frequency_array[band], **binary)
    for part in ("plus", "cross"):
        assert np.linalg.norm((ours[part] - theirs[part][band]) * 1e22) < 5e-3 * np.linalg.norm(
            ours[part] * 1e22
        )


@pytest.mark.parametrize("name", ["IMRPhenomXO4a", "IMRPhenomTHM", "IMRPhenomTPHM"])
def test_the_orders_that_are_solved_for_give_the_wave_at_another_phase(name):
    source, frequencies = Approximant(name, 15.0, 10.0), np.arange(20, 150, 0.25)
    binary = ALIGNED | TILTED | {"total_mass": 220.0, "theta_jn": 1.0, "phase": 0.0}
    binary = {key: binary[key] for key in ("total_mass", "theta_jn", "phase", *source.space.names)}
    parts = source.model.batch(
        {key: np.array([each]) for key, each in binary.items()}, frequencies, source.orders, 0.25
    )
    summed = np.tensordot(np.exp(1.1j * np.array(source.orders)), parts[0], 1)
    whole = source.model.on_even_grid(binary | {"phase": 1.1}, frequencies, 0.25) * 1e21
    assert np.linalg.norm(summed - whole) < 2e-3 * np.linalg.norm(whole)


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("IMRPhenomXPHM", {}),
        ("IMRPhenomXPHM", {"total_mass": (60, 61), "a_2": (0, 0.3), "mass_ratio": (2, 5)}),
        ("IMRPhenomXPHM", {"total_mass": 80, "a_1": (0.5, 0.9), "tilt_2": 0.3}),
        ("IMRPhenomXHM", {"chi_1": (0.1, 0.8), "theta_jn": (0, 1)}),
    ],
)
def test_the_coordinates_carry_the_prior(name, choices):
    prior, random = (
        BlackHoles(name, None).prior({"total_mass": (15, 600)} | choices),
        np.random.default_rng(0),
    )
    span = np.log(np.array(prior.mass.span) * [0.28, 0.44])
    coordinates = BinaryCoordinates(prior, Distribution.chosen("", span))
    guide = coordinates.guide(np.array([0.7]), np.array([0.3]), np.ones(1))
    cube = guide.draw(random, 200_000, 1, 0)[:, 0]
    cube = cube[np.all(np.abs(cube - 0.5) < 0.5, axis=1)]
    binaries, log_priors = coordinates.binaries(cube)
    weights = np.exp(log_priors - guide.log_density(cube))
    assert weights.sum() / 200_000 == pytest.approx(1, abs=0.02)
    picks = random.choice(len(cube), 2000, p=weights / weights.sum())
    for each in set(binaries) & set(prior.by_name()):
        if not (distribution := prior.by_name()[each]).fixed:
            assert kstest(binaries[each][picks], distribution.cdf).pvalue > 1e-3, each


@dataclass(frozen=True)
class FailingModel(LalModel):
    def _arguments(self, binary):
        if binary["chi_1"] > 0.3 + 1e-4:
            raise RuntimeError
        return super()._arguments(binary)


@pytest.fixture(scope="module")
def narrow():
    """A signal whose prior leaves only its extrinsic sum, and that sum by brute force."""
    source, random = Approximant("IMRPhenomXHM"), np.random.default_rng(1)
    silence = silent_network(spectra_of(("H1", "L1")), GPS, 2.0, 20.0, 256.0)
    network, truth = inject(
        source, with_noise(replace(silence, after_trigger_s=0.5), random), ALIGNED | SEEN, 10
    )
    choices = ALIGNED | {name: SEEN[name] for name in ("theta_jn", "ra", "dec")}
    distances = truth["luminosity_distance"] * np.linspace(0.5, 2, 60)
    choices["luminosity_distance"] = (distances[0], distances[-1], "uniform")

    times, frequencies, terms = np.linspace(-0.1, 0.1, 1000), network.frequencies_hz, []
    shifts = np.exp(-2j * np.pi * np.outer(frequencies, times))
    for phase in np.arange(48) * np.pi / 24:
        wave = source.polarizations(
            frequencies, luminosity_distance=1.0, theta_jn=1.0, phase=phase, **ALIGNED
        )
        for psi in np.arange(24) * np.pi / 24:
            plus, cross, delay = np.array(
                [response(each, 1.2, -0.4, psi, GPS) for each in network.detectors]
            ).T[..., None]
            seen = (
                (plus * wave["plus"] + cross * wave["cross"])
                * np.exp(-2j * np.pi * frequencies * delay)
                * network.whitener
            )
            matched = ((seen * network.whitened.conj()).sum(axis=0) @ shifts).real
            matched = matched[matched > 0.5 * matched.max(), None]
            terms.append(logsumexp(matched / distances - np.sum(np.abs(seen) ** 2) / (2 * distances**2)))
    return network, choices, logsumexp(terms) - np.log(len(terms) * len(times) * (len(distances) - 1))


def analysed(source, network, choices):
    prior = BlackHoles(source.name, None).prior(choices)
    analysis = BinaryAnalysis(
        source, network, prior, scan_bank(network, prior), None, np.random.default_rng(0)
    )
    return analysis.run(200, each_alone=False)


@pytest.mark.parametrize("orders", ["quick", (1, 2, 3, 4), None], ids=["by modes", "solved for", "whole"])
def test_the_evidence_is_that_of_brute_force(narrow, orders):
    network, choices, expected = narrow
    source = Approximant("IMRPhenomXHM")
    if orders != "quick":  # as the approximants in time are treated
        vars(source).update(quick_orders=None, orders=orders)
    posterior = analysed(source, network, choices).posterior
    assert posterior.converged and posterior.table_error < 0.05
    assert posterior.log_bayes_factor == pytest.approx(
        expected, abs=0.06 + 2 * posterior.log_bayes_factor_error
    )


def test_what_cannot_be_made_is_outside_the_prior(narrow):
    network, choices, expected = narrow
    source = Approximant("IMRPhenomXHM")
    vars(source)["model"] = FailingModel(**vars(source.model))
    found = analysed(source, network, choices | {"chi_1": (0.3 - 1e-4, 0.3 + 3e-4)})
    assert found.failed > 0 and found.failed_share == pytest.approx(0.5, abs=0.1)
    assert found.posterior.samples["chi_1"].max() <= 0.3 + 1e-4
    assert found.posterior.log_bayes_factor == pytest.approx(expected, abs=0.25)


def test_a_light_signal_at_a_wrong_time_gets_a_longer_segment():
    names, binary = ("H1", "L1"), {"total_mass": 17.0, "mass_ratio": 1.5, "chi_1": 0.1, "chi_2": 0.0}
    silence = silent_network(spectra_of(names), GPS, 32.0, 18.0, 450.0)
    network, truth = inject(Approximant("IMRPhenomXAS"), silence, binary | SEEN, 16)
    noise, strain = {name: gaussian_strain(name, 3) for name in names}, {}
    for name, signal in as_strains(network, 1024, 8.0).items():
        samples = noise[name].samples + np.pad(signal.samples, (0, 16 * 1024))
        strain[name] = replace(noise[name], samples=samples)
    result = ws.infer("IMRPhenomXAS", time=GPS + 0.7, strain=strain, psd=spectra_of(names), samples=300)
    assert result.verdict == "signal" and result.converged and result.settings["duration"] >= 12
    assert abs(np.median(result.posterior["geocent_time"]) - truth["geocent_time"]) < 0.03
    assert np.median(result.posterior["chirp_mass"]) == pytest.approx(17 * 0.24**0.6, rel=0.005)


def test_noise_is_called_noise():
    strain = {name: gaussian_strain(name, 5) for name in ("H1", "L1")}
    result = ws.infer("IMRPhenomXAS", time=GPS, strain=strain, mass=(40, 600), samples=200)
    assert result.verdict == "noise" and result.synthetic and abs(result.log_bayes_factor) < 1.5


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("IMRPhenomXPMH", {}, "nearest are .*IMRPhenomXPHM"),
        ("xphm", {}, "IMRPhenomXPHM"),
        ("NRSur7dq4", {}, r"NRSur7dq4_v1.0.h5.*LAL_DATA_PATH.*https://"),
        ("SEOBNRv4_ROM", {}, "LAL_DATA_PATH"),
        ("IMRPhenomXPHM", {"f_ref": -3}, "--f-ref"),
        ("IMRPhenomXPHM", {"parameters": ["q"]}, "--parameters"),
        ("IMRPhenomXPHM", {"priors": {"a_1": (0, 1.2)}}, "a_1 must lie inside"),
        ("IMRPhenomXHM", {"priors": {"tilt_1": 0.3}}, "tilt_1 cannot be given a prior"),
        ("IMRPhenomXHM", {"priors": {"a_1": (0.2, 0.5)}}, "aligned spins"),
        ("IMRPhenomXHM", {"priors": {"a_1": 0, "chi_1": 0.2}}, "both a_1 and chi_1"),
    ],
)
def test_bad_requests_are_named(name, options, message):
    with pytest.raises(ws.InputError, match=message):
        ws.infer(name, time=GPS, strain={"H1": gaussian_strain("H1", 0)}, **options)


def test_a_model_has_no_reference_frequency(model):
    with pytest.raises(ws.InputError, match="--f-ref is for an approximant"):
        ws.infer(model, time=GPS, strain={}, f_ref=20)


@pytest.mark.parametrize("width_rad", [0.002, 0.2])
def test_the_sky_area_is_that_of_a_gaussian(result, width_rad):
    x, y, z = vonmises_fisher([0.6, 0.0, 0.8], width_rad**-2, seed=0).rvs(5000).T
    repeats = np.random.default_rng(0).integers(1, 4, len(x))
    sky = {"ra": np.repeat(np.arctan2(y, x), repeats), "dec": np.repeat(np.arcsin(z), repeats)}
    expected = 2 * np.pi * np.log(10) * np.degrees(width_rad) ** 2
    assert ws.sky_area(replace(result, posterior=sky)) == pytest.approx(expected, rel=0.1)
