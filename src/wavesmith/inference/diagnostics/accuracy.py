"""Whether a surrogate is accurate enough for the signal that it was used on."""

from typing import Any

import numpy as np

from wavesmith._util.parallel import thread_map
from wavesmith.inference.analysis.engine import Posterior
from wavesmith.inference.diagnostics.missing_signal import missing_modes
from wavesmith.likelihood.overlaps.exact import modes_at, sample_at, strain_of_modes
from wavesmith.surrogate.model import Model

_RESIDUALS_JUDGED, _POINTS_JUDGED = 8, 32
_NOT_JUDGED = "the simulations' resolution, their extraction radius and the detectors' calibration"


def surrogate_accuracy(model: Model, posterior: Posterior) -> dict[str, Any]:
    """The SNR of the held-out residuals nearest to the posterior, seen as the posterior's sources are.

    Below 1, no detector could tell the surrogate from a simulation. A residual's parts along a shift in
    time and a turn in phase are removed first, since they only relabel `geocent_time` and `phase`.
    The criterion is that of Lindblom, Owen and Brown, arXiv:0809.3844.
    """
    held_out, network, space = model.held_out, posterior.network, model.space

    def squared_snr(index: int) -> float:
        sample = sample_at(posterior.samples, index)
        here = space.embedded(np.array([[sample[name] for name in space.names]]))
        nearest = np.argsort(np.linalg.norm(space.embedded(held_out.residual_points) - here, axis=1))[:2]
        run = nearest[index % len(nearest)]
        modes = modes_at(model, dict(zip(space.names, held_out.residual_points[run], strict=True)))
        turned = {mode: 1j * mode[1] * series for mode, series in modes.items()}
        residual = {mode: rows[run].astype(complex) for mode, rows in held_out.residuals.items()}
        signal, turn, error = (
            strain_of_modes(model, network, sample, each) * network.whitener
            for each in (modes, turned, residual)
        )
        relabelling = np.array([1j * network.frequencies_hz * signal, turn]).reshape(2, -1).view(float).T
        missed = error.ravel().view(float)
        return float(np.sum((missed - relabelling @ np.linalg.lstsq(relabelling, missed)[0]) ** 2))

    snr = float(np.sqrt(np.mean(thread_map(squared_snr, range(_RESIDUALS_JUDGED)))))
    points = np.column_stack([posterior.samples[name][:_POINTS_JUDGED] for name in space.names])
    powers = model.dominant_power(points)
    mismatch = float(np.median(model.uncertainty.mismatch(points, powers)))
    amplitude = float(np.median(model.amplitude_error_at(points, powers)))
    # The error bar knows of gaps between runs, which the nearest residuals need not show.
    expected_snr = np.sqrt(
        2 * max(posterior.best_fit["log_likelihood_ratio"], 0) * (2 * mismatch + amplitude**2)
    )
    missing, whole_hz = missing_modes(model, posterior)
    total, otherwise_enough = float(np.hypot(snr, missing)), expected_snr < 1 and not model.too_poor
    enough = bool(otherwise_enough and total < 1)
    message = (
        f"The surrogate is {'' if enough else 'NOT '}accurate enough for this signal: its "
        f"held-out residuals have an SNR of {snr:.2g}, and its error bar here (a mismatch of {mismatch:.1e}, "
        f"and {amplitude:.2%} in amplitude and so in distance) one of {expected_snr:.2g}, where under 1 "
        f"cannot be seen. This leaves out {_NOT_JUDGED}."
    )
    if missing >= 0.1 or (otherwise_enough and snr < 1 <= total):
        message += (
            f" What its modes lack inside the band, by starting late, has an SNR of {missing:.2g}, "
            f"which makes {total:.2g} in all."
        )
    if missing >= 0.7:
        message += f" They are whole above about {whole_hz:.0f} Hz: raise --f-min, or use longer simulations."
    if all(ell == 2 for ell, _ in model.fitted_modes):
        message += " The model has no mode above l = 2, and what those would add is not counted."
    return {
        "residual_snr": total,
        "mismatch": mismatch,
        "amplitude_error": amplitude,
        "accurate_enough": enough,
        "model_too_poor": model.too_poor,
        "left_out": model.provenance["left_out"],
        "lost_range": model.provenance.get("lost_range", {}),
        "message": message,
        "missing_modes_snr": missing,
    }
