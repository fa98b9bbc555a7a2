import numpy as np
import pytest

import wavesmith as ws
from wavesmith.catalog.standin.families import equal_mass_strain, unequal_mass_strain
from wavesmith.catalog.standin.writer import psi4_at_radius


def test_has_the_shape_of_the_proca_catalog(stand_in, stand_in_folder):
    omegas = [run.parameters["omega"] for run in stand_in]
    assert (len(stand_in), min(omegas), max(omegas)) == (59, 0.8, 0.93)
    assert stand_in.shared_modes == [(2, -2), (2, 0), (2, 2)]
    assert len(list(stand_in_folder.glob("eco01/output-*"))) == 2


def test_the_label_is_in_the_files_themselves(stand_in_folder):
    run = ws.open_run(stand_in_folder / "eco07")
    assert run.synthetic and run.units == "code"


def test_the_seed_decides_the_noise(tmp_path):
    first, again, other = (
        ws.open_catalog(ws.write_stand_in(tmp_path / name, seed, runs=3))[0].modes[2, 2][:200]
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_a_folder_with_files_is_left_alone(stand_in_folder):
    with pytest.raises(ws.InputError, match="not an empty folder"):
        ws.write_stand_in(stand_in_folder)


def test_read_back_it_is_the_closed_form_with_junk_and_noise(stand_in):
    run = stand_in["eco30"]
    clean = psi4_at_radius(
        lambda t: equal_mass_strain(t, run.parameters["omega"]),
        np.arange(-100, 100, 0.5),
        run.radius / run.metadata["adm_mass"],
    )[2, 2]
    around_merger = np.interp(run.merger().time + np.arange(-100, 100, 0.5), run.times, run.modes[2, 2])
    assert ws.mismatch(around_merger, clean) < 1e-4
    assert np.abs(around_merger).max() == pytest.approx(np.abs(clean).max(), rel=0.01)
    assert np.abs(run.modes[2, 2][run.times < run.merger().time - 150]).max() > 0.2 * np.abs(clean).max()


def test_unequal_masses_have_fringes_with_near_nulls():
    sizes = [
        np.linalg.norm(unequal_mass_strain(np.arange(-100, 100.0), 0.865 + d, 0.865 - d)[2, 2])
        for d in np.linspace(0, 0.065, 60)
    ]
    assert min(sizes) < 0.12 * sizes[0] and max(sizes[40:]) > 0.9 * sizes[0]
