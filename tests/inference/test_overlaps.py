"""The correlator's two matrix products against the plain sum over frequencies."""

import numpy as np
import pytest
from generated import injected

from wavesmith.inference.priors import Prior
from wavesmith.likelihood.overlaps.correlator import Correlator
from wavesmith.likelihood.overlaps.linear_form import LinearForm


@pytest.mark.parametrize(
    ("count", "step_s", "lowest_hz"),
    [(5, 1e-4, 0), (200, 2e-4, 33.3), (1500, 2e-4, 0), (90, 0.02, 21), (40, 1e-3, 5e3)],
)
def test_overlaps_equal_the_plain_sums(model, count, step_s, lowest_hz):
    network, _ = injected(model, 30, noise_seed=1, omega=0.86)
    form = LinearForm.of(
        model, Prior.chosen(model.space, {"total_mass": (60, 300)}), network, (60, 300), 0.01
    )
    starts_s = np.array([-0.11, 0.02, 0.0])[: len(network.detectors)]
    correlator = Correlator.of(form, network, 60, starts_s, step_s, count, as_spline=False)
    for mass in (60, 217.0):
        basis = form.at_mass(network.frequencies_hz, mass)
        frequencies = network.frequencies_hz[: len(basis)]
        for index, found in enumerate(zip(*correlator.at_mass(mass, lowest_hz), strict=True)):
            heard = basis * (network.whitener[index, : len(basis)] * (frequencies >= lowest_hz))[:, None]
            shifts = np.exp(2j * np.pi * np.outer(starts_s[index] + step_s * np.arange(count), frequencies))
            expected = (shifts * network.whitened[index, : len(basis)]) @ heard.conj(), heard.T @ heard.conj()
            size = np.linalg.norm(heard)
            np.testing.assert_allclose(found[0], expected[0].real, atol=3e-5 * size)
            np.testing.assert_allclose(found[1], expected[1].real, atol=1e-5 * size**2)
