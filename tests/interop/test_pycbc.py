import numpy as np
import pytest

import wavesmith as ws

waveform = pytest.importorskip("pycbc.waveform")

BINARY = {
    "mass1": 90.0,
    "mass2": 40.0,
    "distance": 700.0,
    "inclination": 1.1,
    "coa_phase": 0.7,
    "f_lower": 10.0,
}


@pytest.fixture(scope="module")
def ours(black_hole_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("pycbc") / "model.h5"
    black_hole_model.save(path)
    return BINARY | {"approximant": "wavesmith", "model": str(path), "spin": 0.15}


def test_both_plug_ins_give_the_models_own_polarizations(ours, black_hole_model):
    source = {
        "total_mass": 130.0,
        "luminosity_distance": 700.0,
        "theta_jn": 1.1,
        "phase": 0.7,
        "mass_ratio": 2.25,
        "spin": 0.15,
    }
    _, cross = waveform.get_fd_waveform(**ours, delta_f=0.25, f_final=512)
    expected = black_hole_model.polarizations(cross.sample_frequencies.numpy(), **source)["cross"]
    np.testing.assert_array_equal(cross.numpy()[40:], expected[40:])
    assert len(cross) == 2049 and not cross.numpy()[:40].any()

    _, series = waveform.get_td_waveform(**ours, delta_t=1 / 4096)
    transformed = (
        np.exp(-2j * np.pi * np.outer(np.arange(30, 200), series.sample_times.numpy()))
        @ series.numpy()
        / 4096
    )
    np.testing.assert_allclose(transformed, expected[120:800:4], atol=1e-3 * np.abs(transformed).max())


def test_it_matches_pycbcs_own_waveform_face_on(ours):
    from pycbc.filter import match

    face_on = {"inclination": 0.0, "delta_t": 1 / 4096}
    first, second = (
        waveform.get_td_waveform(**given | face_on)[0]
        for given in (ours, BINARY | {"approximant": "IMRPhenomTHM", "spin1z": 0.15, "spin2z": 0.15})
    )
    assert np.abs(first.numpy()).max() == pytest.approx(np.abs(second.numpy()).max(), rel=0.1)
    for each in (first, second):
        each.resize(8 * 4096)
    assert match(first, second, low_frequency_cutoff=30, subsample_interpolation=True)[0] > 0.999


def test_a_missing_parameter_is_named(ours):
    with pytest.raises(ws.InputError, match="needs spin"):
        waveform.get_fd_waveform(**{key: value for key, value in ours.items() if key != "spin"}, delta_f=0.25)
