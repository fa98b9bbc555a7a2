"""Whether a surrogate is accurate enough for the signal that it was used on."""

from typing import Any

import numpy as np

from wavesmith._util.parallel import thread_map
from wavesmith.inference.analysis.engine import Outcome
from wavesmith.likelihood.overlaps.exact import detector_strain, modes_at, sample_at
from wavesmith.surrogate.model import Model

_RESIDUALS_JUDGED, _POINTS_JUDGED = 8, 32
_NOT_JUDGED = "the simulations' resolution, their extraction radius and the detectors' calibration"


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
    points = np.column_stack([outcome.samples[name][:_POINTS_JUDGED] for name in space.names])
    powers = model.dominant_power(points)
    mismatch = float(np.median(model.uncertainty.mismatch(points, powers)))
    amplitude = float(np.median(model.amplitude_error_at(points, powers)))
    # The error bar knows of gaps between runs, which the nearest residuals need not show.
    expected_snr = np.sqrt(
        2 * max(outcome.best_fit["log_likelihood_ratio"], 0) * (2 * mismatch + amplitude**2)
    )
    enough = bool(max(snr, expected_snr) < 1 and not model.too_poor)
    return {
        "residual_snr": snr,
        "mismatch": mismatch,
        "amplitude_error": amplitude,
        "accurate_enough": enough,
        "model_too_poor": model.too_poor,
        "left_out": model.provenance["left_out"],
        "lost_range": model.provenance.get("lost_range", {}),
        "message": f"The surrogate is {'' if enough else 'NOT '}accurate enough for this signal: its "
        f"held-out residuals have an SNR of {snr:.2g}, and its error bar here (a mismatch of {mismatch:.1e}, "
        f"and {amplitude:.2%} in amplitude and so in distance) one of {expected_snr:.2g}, where under 1 "
        f"cannot be seen. This leaves out {_NOT_JUDGED}.",
    }
