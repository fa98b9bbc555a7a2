import numpy as np
import pytest
from catalog.sample_files import psi4, write_grchombo, write_multipole

import wavesmith as ws
from wavesmith.catalog.radius import radius_spread


def write_run(folder, radii, end, signal=lambda retarded, radius: psi4(retarded)):
    times = np.arange(0, end, 0.5)
    for radius in radii:
        write_multipole(folder, times, signal(times - radius, radius) / radius, radius=radius)
    return folder


def test_every_radius_gives_the_same_waveform(tmp_path):
    write_run(tmp_path, (50, 100), 600)
    for radius in (50, 100, "100"):
        run = ws.open_run(tmp_path, adm_mass=1, radius=radius)
        np.testing.assert_allclose(run.modes[2, 2], psi4(run.times - float(radius)), rtol=1e-14)
    assert radius_spread(run) < 1e-3
    with pytest.raises(ws.InputError, match=r"no extraction radius 70\. Choose one of 50, 100"):
        ws.open_run(tmp_path, radius=70)


def with_junk(retarded, radius):
    return psi4(retarded) + 0.003 * np.exp(-(((retarded - 10) / 5) ** 2))


@pytest.mark.parametrize(
    ("end", "expected"),
    [(1000, 400), (735, 200), (650, 200), (520, 100), (470, 100), (370, 50)],
    ids=["whole", "nearly", "at the peak", "only junk", "only junk, and cut", "nowhere whole"],
)
def test_the_default_is_the_outermost_that_holds_the_ringdown(tmp_path, end, expected):
    assert ws.open_run(write_run(tmp_path, (50, 100, 200, 400), end, with_junk)).radius == expected


def test_a_catalog_shares_one_radius_unless_the_table_says_otherwise(tmp_path):
    for name, radii in {"a": (50, 100, 150), "b": (50, 100, 120), "c": (50, 70)}.items():
        write_run(tmp_path / name, radii, 700)
    (tmp_path / "catalog.csv").write_text("path,radius\na,\nb,\nc,70\n")
    assert [run.radius for run in ws.open_catalog(tmp_path)] == [100, 100, 70]
    assert [run.radius for run in ws.open_catalog(tmp_path, radius=50)] == [50, 50, 50]
    (tmp_path / "catalog.csv").write_text("path,radius\na,extrapolate\nb,\n")
    assert [run.radius for run in ws.open_catalog(tmp_path)] == [np.inf, 120]


@pytest.mark.parametrize("radii", [(60, 120), (60, 90, 120, 180)])
@pytest.mark.parametrize("real", [False, True])
def test_extrapolation_removes_the_near_zone(tmp_path, radii, real):
    def part(series):
        return series.real if real else series

    def signal(retarded, radius):
        tortoise = 2 * np.log(radius / radii[-1])
        return part(psi4(retarded - tortoise)) * (1 + 8 / radius)

    write_run(tmp_path, radii, 700, signal)
    run = ws.open_run(tmp_path, adm_mass=1, radius="extrapolate")
    peak = np.abs(psi4()).max()
    np.testing.assert_allclose(run.modes[2, 2], part(psi4(run.times)), atol=1e-3 * peak)
    assert run.merger().time == pytest.approx(250, abs=3)
    assert np.abs(ws.open_run(tmp_path).modes[2, 2]).max() > 1.03 * peak


def test_extrapolation_keeps_the_sense_of_a_mirrored_run(tmp_path):
    times = np.arange(0, 1400.0)
    write_grchombo(
        tmp_path / "Weyl4_mode_22.dat", times, {r: psi4((times - r) / 2).conj() / 2 for r in (100, 200)}
    )
    run = ws.open_run(tmp_path, adm_mass=2, radius="extrapolate")
    assert run.mirrored
    np.testing.assert_allclose(run.modes[2, 2], psi4(run.times), atol=1e-6)
    np.testing.assert_allclose(run.at_radius(100).modes[2, 2], psi4(times / 2 - 50), atol=1e-12)


def test_one_radius_cannot_be_extrapolated(tmp_path):
    with pytest.raises(ws.InputError, match="needs two radii"):
        ws.open_run(write_run(tmp_path, (50,), 600), radius="extrapolate")


def test_real_radii(data):
    run = ws.open_run(data / "formats/einstein-toolkit-ascii")
    assert run.radius == 140.16
    assert 0.03 < radius_spread(run) < 0.08

    folder = data / "formats/einstein-toolkit-hdf5"
    peaks = [np.abs(ws.open_run(folder, radius=r).modes[2, 2]).max() for r in (300, 500, "extrapolate")]
    assert peaks[2] == pytest.approx((500 * peaks[1] - 300 * peaks[0]) / 200, rel=1e-3)
