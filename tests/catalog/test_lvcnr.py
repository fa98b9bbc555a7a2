import shutil

import h5py
import lal
import numpy as np
import pytest
from catalog.lal_reference import from_lal, summed
from catalog.sample_files import strain, write_lvcnr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import wavesmith as ws
from wavesmith.catalog.opening import is_catalog


def vector(name, values):
    return {name + axis: float(value) for axis, value in zip("xyz", values, strict=True)}


@settings(max_examples=8)
@given(azimuth=st.floats(-3, 3), tilt=st.sampled_from([0.0, 1e-4, 0.4, 0.9]), direction=st.floats(-3, 3))
def test_orientation_agrees_with_lal(tmp_path_factory, azimuth, tilt, direction):
    axes = Rotation.from_euler("ZYZ", [direction, tilt, azimuth]).as_matrix().T
    splines = {
        (ell, m): (
            lambda t, m=m, ell=ell: (1.0 if abs(m) == 2 == ell else 0.1 + 0.02 * m) * np.abs(strain(t)),
            lambda t, m=m, ell=ell: ell + 0.3 * m**2 - 0.15 * m * t,
        )
        for ell in (2, 3)
        for m in range(-ell, ell + 1)
    }
    attributes = vector("nhat", axes[0]) | vector("LNhat", axes[2])
    attributes |= vector("spin1", (0.1, 0.2, 0.3)) | vector("spin2", (-0.3, 0, 0.1))
    path = tmp_path_factory.getbasetemp() / "oriented.h5"
    write_lvcnr(path, splines, Lmax=3, eta=0.25, **attributes)
    times, expected, spins = from_lal(path, 1.1, 0.7)
    run = ws.open_run(path)
    np.testing.assert_allclose(summed(run, times, 1.1, 0.7), expected, atol=1e-6)
    np.testing.assert_allclose(
        [run.parameters[f"chi{body}{axis}"] for body in "12" for axis in "xyz"], spins, atol=1e-12
    )


@pytest.mark.parametrize(
    "name", ["formats/lvcnr/GT0001.h5", "catalogs/boson-stars/GRChombo_BBSsol02_A17A17q100d17p000_Res40.h5"]
)
def test_real_files_agree_with_lal(data, tmp_path, name):
    times, expected, _ = from_lal(shutil.copyfile(data / name, tmp_path / "copy.h5"), 1.1, 0.7)
    error = summed(ws.open_run(data / name), times, 1.1, 0.7) - expected
    assert np.linalg.norm(error) < 2e-3 * np.linalg.norm(expected)  # LAL's splines are cubic


@pytest.mark.parametrize("listed", ["NRTimes", "NRtimes", "in seconds", None])
def test_splines_are_evaluated_at_their_own_degree(tmp_path, listed):
    def amplitude(times):
        return 0.1 + (times / 500) ** 5

    path = write_lvcnr(tmp_path / "run.h5", {(2, 2): (amplitude, lambda t: -0.1 * t - 9 * (t / 500) ** 4)})
    stored = np.arange(0, 500, 0.7)
    with h5py.File(path, "r+") as file:
        if listed == "in seconds":
            file["NRTimes"] = stored * lal.MTSUN_SI
        elif listed:
            file[listed] = stored
    run = ws.open_run(path)
    np.testing.assert_array_equal(run.times, stored if "NR" in str(listed) else np.arange(0, 500.1, 0.5))
    expected = amplitude(run.times) * np.exp(-0.1j * run.times - 9j * (run.times / 500) ** 4)
    np.testing.assert_allclose(run.modes[2, 2], expected, atol=1e-13)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"mass1": "0.75", "mass2": np.bytes_("0.25")}, {"mass_ratio": 3}),
        (
            {"mass1": 0.49997, "mass2": 0.50003, "eccentricity": "<0.0001"},
            {"mass_ratio": 1, "eccentricity": 1e-4},
        ),
        ({"eta": 0.16, "eccentricity": -1.0, "nhatx": "unknown"}, {"mass_ratio": 4}),
        ({"horizon_mass1": [0.2], "horizon_mass2": 0.4, "spin1z": 0.5}, {"mass_ratio": 2}),
        ({}, {}),
    ],
)
def test_attributes_that_are_missing_or_text(tmp_path, attributes, expected):
    run = ws.open_run(write_lvcnr(tmp_path / "run.h5", **attributes))
    assert run.parameters == pytest.approx(expected)
    np.testing.assert_allclose(run.modes[2, 2], strain(run.times), atol=1e-9)


def test_a_folder_of_files(tmp_path):
    write_lvcnr(tmp_path / "q10.h5", mass1=10, mass2=1)
    assert not is_catalog(tmp_path)
    write_lvcnr(tmp_path / "q2.h5", mass1=2, mass2=1)
    (tmp_path / "._q2.h5").write_bytes(b"from macOS")
    assert is_catalog(tmp_path)
    catalog = ws.open_catalog(tmp_path)
    assert [run.parameters for run in catalog] == [{"mass_ratio": 2}, {"mass_ratio": 10}]
    assert catalog.without("q2").names == ["q10.h5"]
    with pytest.raises(ws.InputError, match="holds 2 LVCNR runs"):
        ws.open_run(tmp_path)


def test_what_the_bodies_are_reaches_the_metadata(data):
    assert ws.open_run(data / "formats/lvcnr/GT0001.h5").metadata["object1"] == "BH"
    assert ws.open_run(data / "formats/sxs-legacy").metadata["object2"] == "BH"
