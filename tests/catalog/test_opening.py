import numpy as np
import pytest
from catalog.sample_files import TIMES, psi4, write_multipole, write_sxs

import wavesmith as ws


@pytest.fixture
def folder(tmp_path):
    for name, mass in (("a", 1.0), ("b", 2.0)):
        write_multipole(tmp_path / "runs" / name, TIMES * mass, psi4() / (20 * mass), radius=20)
    (tmp_path / "catalog.csv").write_text(
        "name,path,omega,adm_mass,field_mass,sigma\nfirst,runs/a,0.8,1,1,0.2\n,runs/b,0.9,2,1,0.2\n"
    )
    return tmp_path


@pytest.mark.parametrize("named", ["", "catalog.csv"])
def test_each_run_is_scaled_by_its_own_mass(folder, named):
    catalog = ws.open_catalog(str(folder / named))
    assert [(run.name, run.parameters) for run in catalog] == [
        ("first", {"omega": 0.8}),
        ("b", {"omega": 0.9}),
    ]
    assert catalog["b"].metadata == {"adm_mass": 2, "field_mass": 1, "sigma": 0.2}
    for run in catalog:
        np.testing.assert_array_equal(run.times, TIMES)
        np.testing.assert_allclose(run.modes[2, 2], psi4(), rtol=1e-14)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda folder: ws.open_run(folder), "is a catalog"),
        (lambda folder: ws.open_run(folder / "runs"), "more than one simulation"),
        (lambda folder: ws.open_run(folder / "nowhere"), "no such file"),
        (lambda folder: ws.open_run(folder / "runs/a", adm_mass=0), "positive"),
        (lambda folder: ws.open_run(folder / "runs/a", radius="far"), "the radius is 'far'"),
        (lambda folder: ws.open_run(write_sxs(folder / "sxs"), radius=100), "offers no choice"),
        (lambda folder: ws.open_catalog(folder / "runs"), "is no catalog"),
        (lambda folder: ws.open_catalog(folder / "other.csv"), "no such file"),
    ],
)
def test_mistakes(folder, attempt, cause):
    with pytest.raises(ws.InputError, match=cause):
        attempt(folder)


def test_the_stand_in_keeps_its_label(stand_in, stand_in_folder):
    assert (len(stand_in), stand_in.synthetic, stand_in[0].radius) == (59, True, 140)
    assert ws.open_run(stand_in_folder / "eco01").synthetic


def test_info(folder, command):
    (folder / "catalog.csv").write_text("path,omega,adm_mas\nruns/a,0.8,1\nruns/b,0.9,2\n")
    shown = command("info", folder).stdout
    assert "0.8 to 0.9" in shown
    assert "code units" in shown
    assert "`adm_mas` looks like `adm_mass`" in shown
    assert "0 to 499.5, 1000 samples" in command("info", folder / "runs/a").stdout

    failed = command("info", folder / "nowhere")
    assert (failed.returncode, failed.stderr.count("\n")) == (2, 1)
