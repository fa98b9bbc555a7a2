"""Strain that was filtered, resampled, broken or given the wrong PSD."""

from dataclasses import replace

import numpy as np
import pytest
from generated import GPS, gaussian_strain, spectra_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

import wavesmith as ws
from benchmarks.strain.psd_bias import psd_ratio
from wavesmith.detector.conditioning.detector_noise import psd_at
from wavesmith.detector.conditioning.inpainting import with_holes
from wavesmith.detector.conditioning.pipeline import condition_network
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.conditioning.transients import transients_away
from wavesmith.detector.network import Hole
from wavesmith.waveform.modes import power

SEGMENT, RATE = Segment(4.0, 2.0, 1.0), 1024
CURVE = spectra_of(["H1"])["H1"]
NOISE = gaussian_strain("H1", seed=0)
TIMES_S = NOISE.start_gps - GPS + np.arange(len(NOISE.samples)) / RATE


def conditioned(samples, psd=None, name="H1", **band):
    return condition_network(
        {name: replace(NOISE, samples=samples)}, {name: psd} if psd else {}, GPS, SEGMENT, **band
    )


def burst(at_s, height, frequency_hz=90.0):
    return (
        height
        * np.exp(-(((TIMES_S - at_s) / 0.015) ** 2))
        * np.cos(2 * np.pi * frequency_hz * (TIMES_S - at_s))
    )


def matched_snr(network, template):
    whitened = conditioned(template, CURVE).strain[0, network.bins - 40] * network.whitener[0]
    return np.vdot(whitened, network.whitened[0]).real / np.sqrt(power(whitened))


def scaled(factor):
    return replace(CURVE, density=factor * CURVE.density)


@pytest.mark.parametrize("rates_hz", [(512, 512), (880, 880), (1024, 4096)])
def test_the_estimated_psd_is_unbiased_at_any_rate(rates_hz):
    assert np.mean([psd_ratio(*rates_hz, 68, seed) for seed in range(4)]) == pytest.approx(1, abs=0.02)


@settings(max_examples=15)
@given(st.floats(25, 60), st.floats(180, 400), st.sampled_from([4, 8, 12]), st.booleans())
def test_the_band_is_where_the_filter_leaves_the_strain_whole(low_hz, high_hz, order, with_psd):
    sections = signal.butter(order, (low_hz, high_hz), "bandpass", fs=RATE, output="sos")
    network = conditioned(signal.sosfiltfilt(sections, NOISE.samples), CURVE if with_psd else None)
    gain = np.abs(signal.sosfreqz(sections, network.frequencies_hz, fs=RATE)[1]) ** 2
    assert np.average(gain, weights=network.frequencies_hz ** (-7 / 3) / network.psd[0]) > 0.95
    assert network.band_hz[0] < 1.8 * low_hz and network.band_hz[1] > 0.6 * high_hz
    assert "filtered" in network.remarks[0]


def test_plain_noise_keeps_its_band_and_its_psd_and_draws_no_remark():
    for seed in range(8):
        samples = gaussian_strain("H1", seed).samples
        for psd in (None, CURVE):
            network = conditioned(samples, psd, f_max_hz=400.0)
            assert network.band_hz == (10, 400) and not network.remarks and not transients_away(network)
        np.testing.assert_array_equal(network.psd[0], psd_at(CURVE, network.frequencies_hz))


def test_white_noise_is_not_taken_for_filtered():
    assert conditioned(1e-22 * np.random.default_rng(0).standard_normal(len(TIMES_S))).band_hz[0] == 10


def test_a_notch_gets_no_weight():
    sections = signal.butter(4, (110, 130), "bandstop", fs=RATE, output="sos")
    network = conditioned(signal.sosfiltfilt(sections, NOISE.samples))
    assert not network.whitener[0, np.abs(network.frequencies_hz - 120) < 11].any()
    assert network.whitener[0, np.abs(network.frequencies_hz - 120) > 40].all()


def test_kagra_is_not_used_where_it_is_not_calibrated():
    network = conditioned(NOISE.samples, name="K1")
    assert network.band_hz[0] == 30 and "not calibrated below 30 Hz" in network.remarks[0]


@pytest.mark.parametrize("seconds", [48, 4.5])
def test_lines_that_the_psd_lacks_are_taken_out(seconds):
    humming = NOISE.samples + 3e-22 * (
        np.sin(2 * np.pi * 60.1 * TIMES_S) + np.sin(2 * np.pi * 187.3 * TIMES_S)
    )
    network = conditioned(np.where(np.abs(TIMES_S) < seconds / 2, humming, np.nan), CURVE)
    assert (np.abs(network.whitened) ** 2).max() < 25 and np.isfinite(network.psd).mean() > 0.96
    assert "lines that its PSD lacks, at 60.0, 187.2 Hz" in network.remarks[0]


@pytest.mark.parametrize("seconds", [48, 4.5])
@pytest.mark.parametrize("factor", [0.5, 2.0])
def test_a_broad_mismatch_is_stated_and_mended(factor, seconds):
    network = conditioned(np.where(np.abs(TIMES_S) < seconds / 2, NOISE.samples, np.nan), scaled(factor))
    assert np.median(network.psd[0] / psd_at(CURVE, network.frequencies_hz)) == pytest.approx(1, abs=0.15)
    assert "times the power that its PSD says" in network.remarks[0]


@pytest.mark.parametrize("factor", [1e-4, 0.25, 4, 1e4])
def test_a_psd_that_is_far_off_is_refused(factor):
    with pytest.raises(ws.InputError, match="not this strain's"):
        conditioned(NOISE.samples, scaled(factor))


def test_a_psd_of_another_shape_is_not_taken_for_a_filter():
    too_high_below_100_hz = CURVE.density * np.where(CURVE.frequencies_hz < 100, 6, 1)
    with pytest.raises(ws.InputError, match="not this strain's"):
        conditioned(NOISE.samples, replace(CURVE, density=too_high_below_100_hz))


@pytest.mark.parametrize("psd", [None, CURVE])
def test_whitened_or_scaled_strain_is_refused(psd):
    for samples in (np.random.default_rng(0).standard_normal(len(TIMES_S)), 1e21 * NOISE.samples):
        with pytest.raises(ws.InputError, match="whitened or scaled"):
            conditioned(samples, psd)


@settings(max_examples=12)
@given(st.sampled_from([-1, 1]), st.floats(0.4, 3), st.floats(0.06, 4), st.sampled_from([np.nan, 0.0]))
def test_a_gap_beside_the_signal_leaves_its_snr_alone(side, distance_s, length_s, filler):
    # As loud a seismic wall and a line as real strain has.
    template = burst(0.0, 1e-21)
    samples = (
        NOISE.samples
        + template
        + 1e-18 * np.sin(2 * np.pi * 6 * TIMES_S)
        + 1e-21 * np.sin(2 * np.pi * 36 * TIMES_S)
    )
    gap = (side * TIMES_S > distance_s) & (side * TIMES_S < distance_s + length_s)
    whole, broken = conditioned(samples), conditioned(np.where(gap, filler, samples))
    assert matched_snr(broken, template) == pytest.approx(matched_snr(whole, template), rel=0.05)
    assert not transients_away(broken)


def test_inpainted_data_do_not_depend_on_what_the_hole_held():
    quiet = conditioned(NOISE.samples, CURVE)
    loud = replace(quiet, strain=quiet.strain + 1e-21 * np.exp(-2j * np.pi * quiet.frequencies_hz * 0.6))
    assert power(loud.whitened[0]) > 1e7
    first, second = (with_holes(each, [Hole("H1", 0.55, 0.65)]).whitened[0] for each in (quiet, loud))
    assert power(first - second) < 0.1
    # Two degrees of freedom for each hertz and second are lost, and a few at the hole's ends.
    assert power(quiet.whitened[0]) - power(first) == pytest.approx(2 * 450 * 0.1, abs=45)


@pytest.mark.parametrize(("at_s", "height"), [(-0.6, 4e-22), (0.5, 1e-20), (0.9, 2e-19)])
def test_a_transient_away_from_the_trigger_is_found_and_leaves_no_trace(at_s, height):
    network = conditioned(NOISE.samples + burst(at_s, height) + burst(0.0, 1e-21))
    [hole] = transients_away(network)
    assert hole.start_s < at_s < hole.end_s and not hole.overlaps(-0.15, 0.15)
    template, without = burst(0.0, 1e-21), conditioned(NOISE.samples + burst(0.0, 1e-21))
    assert matched_snr(with_holes(network, [hole]), template) == pytest.approx(
        matched_snr(without, template), abs=0.3
    )
