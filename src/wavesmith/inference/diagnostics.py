"""What a reader of a posterior must be told: leaning on a prior, an untrusted band, a surrogate too rough."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wavesmith.arrays import RealArray
from wavesmith.inference.engine import Outcome, lightest_supported
from wavesmith.inference.exact import detector_strain, modes_at, sample_at
from wavesmith.inference.planning import trusted_above_hz
from wavesmith.inference.priors import TIME_REACH_S, Distribution, Prior
from wavesmith.inference.segments import excess_power
from wavesmith.parallel import thread_map
from wavesmith.surrogate.model import Model, Source

_RESIDUALS_JUDGED = 8
_NOT_JUDGED = "the simulations' resolution, their extraction radius and the detectors' calibration"


def edge_remarks(samples: Mapping[str, RealArray], prior: Prior, trigger_gps: float) -> Iterator[str]:
    priors = prior.by_name() | {
        "geocent_time": Distribution.chosen(
            "the time", (trigger_gps - TIME_REACH_S, trigger_gps + TIME_REACH_S)
        )
    }
    for name, each in priors.items():
        if name in prior.space.periods:
            continue
        values = samples[name]
        strip = values.std() / 4
        ends = (
            ("lower", each.lower, np.mean(values < each.lower + strip), each.share_below(each.lower + strip)),
            (
                "upper",
                each.upper,
                np.mean(values > each.upper - strip),
                1 - each.share_below(each.upper - strip),
            ),
        )
        for side, edge, share, expected in ends:
            # A Gaussian 1.5 deviations from the edge has 4% there. The prior itself does not lean.
            if share > max(0.04, 1.5 * expected):
                yield f"The posterior of {name} leans on the {side} edge of its prior, {edge:.12g}."
    if len(prior.space.facets):
        points = np.column_stack([samples[name] for name in prior.space.names])
        near, usual = (
            float(np.mean(prior.space.depth(each) < 0.02)) for each in (points, prior.sample_points)
        )
        if near > max(0.15, 2 * usual):
            yield f"The posterior of {', '.join(prior.space.names)} leans on the edge of the runs' hull."


def band_remarks(source: Source, outcome: Outcome, asked_hz: float) -> Iterator[str]:
    used_hz, lightest = outcome.network.band_hz[0], lightest_supported(outcome.samples)
    trusted = f"the model is trusted only above M f = {source.lowest_trusted_mf:.3g}"
    if used_hz > asked_hz:
        yield f"The lower frequency was raised from {asked_hz:g} to {used_hz:g} Hz: {trusted}."
    if lightest is not None and trusted_above_hz(source, lightest) > used_hz:
        yield (
            f"The band starts at {used_hz:g} Hz, as given, but {trusted}, which is "
            f"{trusted_above_hz(source, lightest):.1f} Hz at {lightest:.0f} solar masses. "
            "The result may be biased."
        )
    for name, excess in excess_power(outcome.network).items():
        if excess > 2:
            yield (
                f"{name} holds {excess:.1f} times the power that its PSD says, "
                "so the intervals are too narrow."
            )


def surrogate_accuracy(model: Model, outcome: Outcome) -> dict[str, Any]:
    """The SNR of the held-out residuals nearest to the posterior, seen as the posterior's sources are.

    Below 1, no detector could tell the surrogate from a simulation. A residual's parts along a shift in
    time and a turn in phase are removed first, since they only relabel `geocent_time` and `phase`.
    """
    held_out, network, space = model.held_out, outcome.network, model.space

    def squared_snr(index: int) -> float:
        sample = sample_at(outcome.samples, index)
        here = space.embedded(np.array([[sample[name] for name in space.names]]))
        nearest = np.argsort(np.linalg.norm(space.embedded(held_out.residual_points) - here, axis=1))[:2]
        run = nearest[index % len(nearest)]
        modes = modes_at(model, dict(zip(space.names, held_out.residual_points[run], strict=True)))
        turned = {mode: 1j * mode[1] * series for mode, series in modes.items()}
        residual = {mode: rows[run].astype(complex) for mode, rows in held_out.residuals.items()}
        signal, turn, error = (
            detector_strain(model, network, sample, each) * network.whitener
            for each in (modes, turned, residual)
        )
        relabelling = np.array([1j * network.frequencies_hz * signal, turn]).reshape(2, -1).view(float).T
        missed = error.ravel().view(float)
        return float(np.sum((missed - relabelling @ np.linalg.lstsq(relabelling, missed)[0]) ** 2))

    snr = float(np.sqrt(np.mean(thread_map(squared_snr, range(_RESIDUALS_JUDGED)))))
    verdict = "is accurate enough" if snr < 1 else "is NOT accurate enough"
    return {
        "residual_snr": snr,
        "accurate_enough": snr < 1,
        "message": f"The surrogate {verdict} for this signal: its held-out residuals have an SNR of "
        f"{snr:.2g}, where under 1 cannot be seen. This leaves out {_NOT_JUDGED}.",
    }
