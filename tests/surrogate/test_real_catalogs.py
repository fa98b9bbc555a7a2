"""Accuracy on real simulations: each interior run is left out, and the model rebuilt from nothing."""

import numpy as np
import pytest

import wavesmith as ws
from wavesmith.surrogate.prepare.preparation import prepare
from wavesmith.surrogate.prepare.request import BuildRequest


@pytest.mark.parametrize(
    ("name", "window", "median", "worst"),
    [("sxs-nonspinning", (-2700, 90), 1.75e-6, 1e-5), ("gatech-nonspinning", (-700, 90), 6e-7, 5.6e-6)],
)
def test_left_out_runs_are_predicted_within_their_error_bars(data, name, window, median, worst):
    catalog = ws.open_catalog(data / "catalogs" / name, modes=[(2, 2)])
    truth, _ = prepare(catalog, BuildRequest(window=window))
    mismatches, estimates = [], []
    for index in range(1, len(catalog) - 1):
        rest = catalog.without(truth.names[index])
        model = ws.build(rest, window=window, keep=rest.names)
        mismatches.append(
            ws.mismatch(model.modes(mass_ratio=truth.points[index, 0])[2, 2], truth.modes[2, 2][index])
        )
        estimates.append(model.error(mass_ratio=truth.points[index, 0]))
    ratios = np.divide(mismatches, estimates)
    assert np.median(mismatches) < median and max(mismatches) < worst
    assert np.mean(ratios < 3) >= 0.8 and 1 / 3 < np.median(ratios) < 3


def test_higher_modes_keep_their_relative_phases(data):
    model = ws.build(data / "catalogs/gatech-nonspinning", window=(-700, 90))
    assert not model.provenance["left_out"] and len(model.fitted_modes) == 6
    assert all(np.median(model.held_out.judged(mode)) < 1e-3 for mode in model.fitted_modes)
    # A run on the wrong side of the half turn would leave a residual twice the size of its odd modes.
    for mode in ((2, 1), (3, 3)):
        predicted = model.modes(mass_ratio=model.held_out.residual_points[:, 0])[mode]
        assert np.all(
            np.linalg.norm(model.held_out.residuals[mode], axis=1) < 0.1 * np.linalg.norm(predicted, axis=1)
        )


def test_the_junk_is_found_and_the_peak_is_at_zero(data):
    model = ws.build(data / "catalogs/gatech-nonspinning", modes=[(2, 2)])
    assert -820 < model.times[0] < -650
    assert model.times[np.abs(model.modes(mass_ratio=1.7)[2, 2]).argmax()] == pytest.approx(0, abs=1)


def test_a_precessing_catalog_keeps_all_its_modes(data):
    model = ws.build(data / "catalogs/gatech-precessing")
    assert len(model.fitted_modes) == 12 and list(model.parameters) == ["mass_ratio", "spin", "tilt_deg"]
