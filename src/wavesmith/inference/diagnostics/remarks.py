"""What a reader of a posterior must be told: leaning on a prior, and an untrusted band."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.detector.network import TIME_REACH_S, Network
from wavesmith.inference.analysis.engine import Posterior, lightest_supported
from wavesmith.inference.diagnostics.missing_signal import snr_in_whole_band
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.planning import trusted_above_hz
from wavesmith.inference.priors import Prior
from wavesmith.surrogate.model import WaveformFamily

# Values beyond which there is no binary, or only the same ones with the bodies swapped.
_PHYSICAL_EDGES = {
    "mass_ratio": 1.0,
    "q": 1.0,
    "symmetric_mass_ratio": 0.25,
    "eta": 0.25,
    "eccentricity": 0.0,
    "impact_parameter": 0.0,
    "chi_p": 0.0,
    "a_1": 0.0,
    "a_2": 0.0,
}
_PHYSICAL_WITHIN = 2e-3  # runs that were set up on an edge are measured to be this far from it
_HULL_STRIP = 0.02


def edge_remarks(
    samples: Mapping[str, RealArray], prior: Prior, trigger_gps: float, of_runs: bool
) -> Iterator[str]:
    """`of_runs` is false for an approximant, whose range ends where the physics does, bar a few limits."""
    wrapped = [name for name, wraps in zip(prior.space.names, prior.wraps, strict=True) if wraps]
    time = Distribution.chosen("the time", (trigger_gps - TIME_REACH_S, trigger_gps + TIME_REACH_S))
    for name, each in (prior.by_name() | {"geocent_time": time}).items():
        for side, edge in (
            () if name in (*wrapped, *prior.angles) or each.fixed else edges_leant_on(samples[name], each)
        ):
            if of_runs or not _ends_black_holes(name, edge):
                yield (
                    f"The posterior of {name} leans on the {side} edge of its prior, {edge:.12g}. "
                    + _advice(name, edge, prior, of_runs)
                )
    if not prior.space.fills_box:
        points = np.column_stack([samples[name] for name in prior.space.names])
        near, usual = (
            np.mean(prior.space.depth_within_box(each) < _HULL_STRIP)
            for each in (points, prior.sample_points)
        )
        if near > max(0.15, 2 * usual):
            yield (
                f"The posterior of {', '.join(prior.space.names)} leans on the edge of the runs' hull. "
                "Simulate further beyond it."
            )


def edges_leant_on(values: RealArray, prior: Distribution) -> list[tuple[str, float]]:
    strip = values.std() / 4
    ends = (
        ("lower", prior.lower, np.mean(values < prior.lower + strip), prior.cdf(prior.lower + strip)),
        (
            "upper",
            prior.upper,
            np.mean(values > prior.upper - strip),
            1 - prior.cdf(prior.upper - strip),
        ),
    )
    # A Gaussian 1.5 deviations from the edge has 4% there. The prior itself does not lean.
    return [(side, edge) for side, edge, found, expected in ends if found > max(0.04, 1.5 * expected)]


def advice_at_end_of_runs(name: str, edge: float) -> str:
    if abs(edge - _PHYSICAL_EDGES.get(name, math.inf)) <= _PHYSICAL_WITHIN:
        return "That edge is physical, so nothing need be done."
    return "The runs end there: simulate further."


def band_remarks(
    source: WaveformFamily, posterior: Posterior, whole: Network, was_given: bool
) -> Iterator[str]:
    """`whole` is the network before its band was raised."""
    used_hz, lightest = posterior.network.band_hz[0], lightest_supported(posterior.samples)
    trusted = f"the model is trusted only above M f = {source.lowest_trusted_mf:.3g}"
    if used_hz > whole.band_hz[0]:
        kept, everything = snr_in_whole_band(source, whole, posterior)
        cost = f"The fit's SNR falls from about {everything:.1f} to {kept:.1f}."
        if everything - kept < 0.05:
            cost = "That costs the fit less than 0.1 in SNR."
        yield f"The lower frequency was raised from {whole.band_hz[0]:g} to {used_hz:g} Hz: {trusted}. {cost}"
    if lightest is not None and trusted_above_hz(source, lightest) > used_hz:
        yield (
            f"The band starts at {used_hz:g} Hz{', as given' if was_given else ''}, but {trusted}, which is "
            f"{trusted_above_hz(source, lightest):.1f} Hz at {lightest:.0f} solar masses. "
            "The result may be biased."
        )


def _ends_black_holes(name: str, edge: float) -> bool:
    ends = {"mass": [1.0], "a": [0.0, 1.0], "chi": [-1.0, 1.0], "tilt": [0.0, math.pi]}.get(
        name.partition("_")[0], []
    )
    return any(abs(edge - end) < 0.011 for end in ends)


def _advice(name: str, edge: float, prior: Prior, of_runs: bool) -> str:
    options = {
        "total_mass": "Widen --mass.",
        "luminosity_distance": "Widen --distance.",
        "geocent_time": "Check --time.",
    }
    if name in options:
        return options[name]
    ends = np.array(prior.space.ranges[name])
    if name in prior.space.periods or np.abs(ends - edge).min() > 1e-6 * np.ptp(ends):
        return "The model reaches further: widen --prior."
    return advice_at_end_of_runs(name, edge) if of_runs else "The approximant ends there."
