"""The peers, as a careful user of SciPy, arby and Bilby would write them."""

import arby
import bilby
import lal
import numpy as np
from scipy.interpolate import interp1d

from benchmarks.common import interferometers
from wavesmith.surrogate.prepare.preparation import prepare
from wavesmith.surrogate.prepare.request import BuildRequest

SOURCE = {"total_mass": 259.0, "luminosity_distance": 550.0, "theta_jn": 0.8, "phase": 1.0}


class PaperRecipe:
    """The Proca paper's surrogate: a complex basis of 10, cubic `interp1d`, resampling and an FFT."""

    def __init__(self, catalog, modes=None, window=None):
        self.training, _ = prepare(catalog, BuildRequest(modes, window), "svd")
        self.parts = {}
        for mode, rows in self.training.modes.items():
            basis = np.linalg.svd(rows, full_matrices=False)[2][:10]
            self.parts[mode] = (
                interp1d(self.training.points[:, 0], rows @ basis.conj().T, "cubic", axis=0),
                basis,
            )

    def modes(self, omega):
        return {mode: spline(omega) @ basis for mode, (spline, basis) in self.parts.items()}

    def polarizations(self, frequencies, total_mass, luminosity_distance, theta_jn, phase, omega):
        modes = self.modes(omega)
        modes[2, -2] = modes[2, 2].conj()
        psi4 = sum(
            series * lal.SpinWeightedSphericalHarmonic(theta_jn, np.pi / 2 - phase, -2, *mode)
            for mode, series in modes.items()
        )
        mass_s, size = total_mass * lal.MTSUN_SI, 2 * (len(frequencies) - 1)
        times = np.fft.fftfreq(size, frequencies[1])
        series = interp1d(self.training.times * mass_s, psi4, "cubic", bounds_error=False, fill_value=0)(
            times
        )
        factor = -lal.C_SI * times[1] / (mass_s * luminosity_distance * 1e6 * lal.PC_SI)
        factor /= (2 * np.pi * np.maximum(frequencies, frequencies[1])) ** 2
        return {"plus": np.fft.rfft(series.real) * factor, "cross": -np.fft.rfft(series.imag) * factor}


def arby_models(training):
    """One for each real part of each mode: amplitude and phase for an inspiral, else Re and Im."""
    parts = [
        part
        for rows in training.modes.values()
        for part in (
            (np.abs(rows), np.unwrap(np.angle(rows))) if training.inspiral else (rows.real, rows.imag)
        )
        if part.any()
    ]
    models = [
        arby.ReducedOrderModel(part.copy(), training.times, training.points[:, 0], greedy_tol=1e-6)
        for part in parts
    ]
    for model in models:
        model.surrogate(training.points[0, 0])  # arby fits on the first call
    return models


def likelihood_call(recipe, network):
    """One call of Bilby's likelihood with the paper's recipe, at a new omega each time."""
    generator = bilby.gw.WaveformGenerator(
        network.duration_s,
        1024,
        frequency_domain_source_model=recipe.polarizations,
        parameter_conversion=bilby.gw.conversion.identity_map_conversion,
    )
    likelihood = bilby.gw.GravitationalWaveTransient(interferometers(network, 1024), generator)
    sky = {"ra": 3.3, "dec": 0.6, "psi": 0.5, "geocent_time": network.trigger_gps}
    random = np.random.default_rng(0)
    return lambda: likelihood.log_likelihood_ratio(SOURCE | sky | {"omega": random.uniform(0.8, 0.93)})
