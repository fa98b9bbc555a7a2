"""What a short inspiral lacks, against the same inspiral from far earlier."""

from dataclasses import replace

import numpy as np
import pytest
from generated import GPS, in_time, injected, spectra_of

import wavesmith as ws
from wavesmith.catalog.approximants import approximant_run
from wavesmith.inference.diagnostics.missing_signal import missing_modes_snr
from wavesmith.inference.planning import trusted_above_hz
from wavesmith.likelihood.overlaps.exact import detector_strain
from wavesmith.sources.single_run import source_of
from wavesmith.waveform.modes import power


def long_and_short(mass_ratio, start_m):
    run = approximant_run("IMRPhenomTHM", mass_ratio, 0.0, -20000)
    late = run.times > start_m
    short = replace(run, times=run.times[late], modes={mode: each[late] for mode, each in run.modes.items()})
    return source_of(run), source_of(short)


@pytest.mark.parametrize(("mass_ratio", "mass", "start_m"), [(4.0, 60.0, -1200), (2.0, 45.0, -3000)])
def test_the_snr_of_missing_higher_modes(mass_ratio, mass, start_m):
    long, short = long_and_short(mass_ratio, start_m)
    network, truth = injected(long, 50, total_mass=mass, theta_jn=1.3)
    network = network.above(trusted_above_hz(short, mass))
    lacking = (network.strain - detector_strain(short, network, truth)) * network.whitener
    assert np.sqrt(power(lacking).sum()) > 2
    assert missing_modes_snr(short, network, truth) == pytest.approx(np.sqrt(power(lacking).sum()), rel=0.1)


def test_a_burst_lacks_no_mode(model):
    network, truth = injected(model, 50, omega=0.85)
    assert missing_modes_snr(model, network, truth) == 0


def test_a_result_counts_the_missing_modes_and_the_cost_of_raising_the_band(black_hole_model):
    long, _ = long_and_short(3.5, -1200)
    network, _ = injected(long, 30, ("H1", "L1"), total_mass=55.0, theta_jn=1.2)
    priors = {"mass_ratio": (3.3, 3.7), "spin": (-0.05, 0.05)}
    data = {"time": GPS, "strain": in_time(network), "psd": spectra_of(["H1", "L1"])}
    result = ws.infer(black_hole_model, **data, mass=(50, 60), priors=priors, samples=200)
    accuracy = result.surrogate_accuracy
    assert accuracy["residual_snr"] >= accuracy["missing_modes_snr"] > 1 and not accuracy["accurate_enough"]
    assert "NOT accurate" in accuracy["message"] and "raise --f-min" in accuracy["message"]
    [remark] = [each for each in result.remarks if "was raised" in each]
    whole, kept = map(float, remark.rstrip(".").split("from about ")[1].split(" to "))
    above = network.above(result.settings["f_min"])
    assert (
        whole / kept == pytest.approx(30 / np.sqrt(power(above.whitened).sum()), rel=0.04)
        and whole > 1.1 * kept
    )
