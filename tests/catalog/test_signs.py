from dataclasses import replace

import h5py
import numpy as np
import pytest
from catalog.sample_files import TIMES, strain, write_lvcnr, write_multipole, write_sxs
from catalog.sign_families import FAMILIES, catalog_of, family, from_lal, signs_in

import wavesmith as ws
from benchmarks.exotic.catalogs import healthy
from benchmarks.exotic.known import fringes
from wavesmith.catalog.standin.writer import write_stand_in
from wavesmith.waveform.overall_sign import sign_at_black_hole_merger

MARK = [[b"ef51849550a1d8a5bbdd810c7debf0dd839e86dd", b"Overall sign change in complex strain h."]]


@pytest.mark.parametrize("quantity", ["strain", "psi4"])
@pytest.mark.parametrize(
    ("approximant", "mass_ratio", "spin"),
    [
        ("IMRPhenomTHM", 1, (0, 0, 0.8)),
        ("IMRPhenomTHM", 8, (0, 0, -0.5)),
        ("IMRPhenomTPHM", 2, (0.6, 0, 0.2)),
    ],
)
def test_either_sign_ends_as_lals(quantity, approximant, mass_ratio, spin):
    times, modes = from_lal(approximant, mass_ratio, spin)
    if quantity == "psi4":
        modes = {mode: np.gradient(np.gradient(series)) for mode, series in modes.items()}
    for sign in (1, -1):
        run = ws.Run.from_arrays("a", times, {mode: sign * h for mode, h in modes.items()}, quantity)
        assert (run.sign, run.sign_source, len(run.remarks)) == (sign, "measured", sign < 0)
        for mode, series in modes.items():
            np.testing.assert_array_equal(run.modes[mode], series)


def test_the_sign_holds_at_every_radius_and_can_be_declared(tmp_path):
    times, modes = from_lal("IMRPhenomTHM", 1.0)
    psi4 = {m: np.gradient(np.gradient(modes[m, m])) for m in (2, 4)}
    for radius in (50, 100):
        for m, series in psi4.items():
            write_multipole(tmp_path, 2 * times + radius, -series.conj() / (2 * radius), (m, m), radius)
    run = ws.open_run(tmp_path, adm_mass=2, radius=100)
    np.testing.assert_allclose([run.modes[4, 4], run.at_radius(50).modes[4, 4]], [psi4[4]] * 2, atol=1e-15)
    assert ws.open_run(tmp_path).sign == -1  # in code units too
    declared = ws.open_run(tmp_path, adm_mass=2, overall_sign=1)
    np.testing.assert_allclose(ws.Catalog.from_runs([declared])[0].modes[2, 2], -psi4[2], atol=1e-15)
    with pytest.raises(ws.InputError, match="Give 1 or -1"):
        ws.open_run(tmp_path, overall_sign=2)


def test_sxs_marks_count_unless_the_phases_say_otherwise(tmp_path):
    times, modes = from_lal("IMRPhenomTHM", 2.0)
    for name, stored in (("bare", {(2, 2): -modes[2, 2]}), ("wrongly marked", modes)):
        with h5py.File(next(write_sxs(tmp_path / name, stored, times).iterdir()), "r+") as file:
            file["VersionHist.ver"] = MARK
    write_sxs(tmp_path / "older", {(2, 2): modes[2, 2]}, times)
    catalog = ws.open_catalog(tmp_path)
    assert [run.sign_source for run in catalog] == ["marked", "stored", "measured"]
    np.testing.assert_array_equal([run.modes[2, 2] for run in catalog], [modes[2, 2]] * 3)

    with h5py.File(write_lvcnr(tmp_path / "converted.h5"), "r+") as file:
        file["auxiliary-info/VersionHist.ver"] = MARK
    np.testing.assert_allclose(ws.open_run(tmp_path / "converted.h5").modes[2, 2][:-1], -strain(), atol=1e-9)


def test_a_ringdown_alone_shows_its_sign_in_2_1(data):
    for mass_ratio, spin in ((1.3, 0.0), (3, 0.6), (8, -0.7)):
        times, modes = from_lal("IMRPhenomTHM", mass_ratio, (0, 0, spin), start_mf=0.01)
        assert sign_at_black_hole_merger(times, modes, times[np.abs(modes[2, 2]).argmax()]) == 1
    run = ws.open_run(data / "formats/sxs-legacy")
    assert (run.sign, run.sign_source) == (-1, "measured")


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_healthy_family_is_neither_cut_nor_refused(kind):
    for seed in range(2 if kind in ("aligned", "aligned, no (4,4)", "precessing") else 6):
        members = family(kind, seed, 16)
        assert signs_in(catalog_of(members, [1] * 16), members) == [1] * 16


@pytest.mark.parametrize("kind", ["head-on", "head-on along z", "captures", "eccentric", "aligned, no (4,4)"])
@pytest.mark.parametrize("flipped", [[15], [7], range(10, 16), range(1, 14, 2)], ids=str)
def test_a_mixed_family_is_mended(kind, flipped):
    members = family(kind, 0, 16)
    catalog = catalog_of(members, [-1 if index in flipped else 1 for index in range(16)])
    assert signs_in(catalog, members) == [1] * 16
    assert [index for index, run in enumerate(catalog) if run.remarks] == list(flipped)
    assert signs_in(ws.Catalog.from_runs(catalog), members) == [1] * 16


def test_a_mixed_catalog_on_disk_builds_the_same_model(tmp_path):
    members, table = family("head-on", 0, 12), ["path,x"]
    for index, (times, modes, point) in enumerate(members):
        write_sxs(tmp_path / f"r{index}", {mode: (-1) ** (index > 7) * h for mode, h in modes.items()}, times)
        table.append(f"r{index},{point['x']!r}")
    (tmp_path / "catalog.csv").write_text("\n".join(table))
    mixed, clean = (ws.build(runs).modes(x=0.68) for runs in (tmp_path, catalog_of(members, [1] * 12)))
    np.testing.assert_allclose(mixed[2, 0], clean[2, 0], atol=1e-9)


def test_a_mixture_too_rough_to_mend_is_refused_until_it_is_declared():
    members, signs = family("fringes", 0, 30), [1, -1, -1] * 10
    runs = [
        ws.Run(f"r{index}", times, {mode: sign * h for mode, h in modes.items()}, "strain", parameters=point)
        for index, ((times, modes, point), sign) in enumerate(zip(members, signs, strict=True))
    ]
    with pytest.raises(ws.InputError, match="`overall_sign` column"):
        ws.Catalog.from_runs(runs)
    declared = ws.Catalog.from_runs(
        ws.Run.from_arrays(run.name, run.times, run.modes, "strain", run.parameters, overall_sign=sign)
        for run, sign in zip(runs, signs, strict=True)
    )
    assert signs_in(declared, members) == [1] * 30


def test_phases_that_drift_do_not_part_a_family():
    members = family("drifting", 0, 16)
    assert signs_in(catalog_of(members, [1] * 11 + [-1] * 5), members) == [1] * 16


def test_a_sparse_family_is_not_smoothed_by_chance():
    members = family("through zero", 147)
    assert signs_in(catalog_of(members, [1] * 10), members) == [1] * 10


def test_a_mixture_that_cannot_be_told_is_in_the_models_caveats():
    members = family("fringes", 3000)
    mixed = catalog_of(members, [(-1) ** (point["x"] > 0.5) for *_, point in members])
    assert any("`overall_sign` column" in each for each in ws.build(mixed, keep=mixed.names).caveats)


@pytest.mark.parametrize(
    ("kind", "seed", "is_negated"),
    [("fringes", 3006, None), ("drifting", 3002, lambda point: point["x"] > 0.5)],
    ids=["one faint run", "beyond a gap"],
)
def test_a_negated_run_without_an_opposite_is_doubted(kind, seed, is_negated):
    members = family(kind, seed)
    points = [point for *_, point in members]
    faint = points[np.random.default_rng([seed, 1]).integers(len(points))]
    signs = [-1 if (is_negated(point) if is_negated else point is faint) else 1 for point in points]
    assert any("could not be checked" in remark for remark in catalog_of(members, signs).remarks)


def test_a_rough_family_is_not_refused(tmp_path):
    assert {run.sign for run in ws.open_catalog(write_stand_in(tmp_path, unequal_masses=True))} == {1}
    assert {run.sign for run in healthy(fringes, 2003, most_runs=40).catalog} == {1}


@pytest.mark.parametrize("kind", ["head-on", "eccentric"])
def test_with_2_2_alone_a_rotation_absorbs_the_sign(kind):
    members = [(times, {(2, 2): modes[2, 2]}, point) for times, modes, point in family(kind, 0, 16)]
    mixed, clean = (ws.build(catalog_of(members, [1, sign] * 8)).modes(x=0.45)[2, 2] for sign in (-1, 1))
    assert np.linalg.norm(mixed * np.sign(np.vdot(mixed, clean)) - clean) < 2e-3 * np.linalg.norm(clean)


def test_a_burst_keeps_its_sign():
    run = ws.Run.from_arrays("a", TIMES, {(2, 2): strain(), (4, 4): 0.2 * strain(m=4)}, "strain")
    assert (run.sign, run.sign_source) == (1, "stored")


@pytest.mark.parametrize("name", ["gatech-nonspinning", "gatech-precessing"])
def test_real_runs_of_either_sign(data, name):
    catalog = ws.open_catalog(data / "catalogs" / name)
    assert {(run.sign, run.sign_source) for run in catalog} == {(1, "measured")}
    mixed = ws.Catalog.from_runs(
        replace(run, modes={mode: (-1) ** index * h for mode, h in run.modes.items()})
        for index, run in enumerate(catalog)
    )
    for run, original in zip(mixed, catalog, strict=True):
        np.testing.assert_array_equal(run.modes[2, 1], original.modes[2, 1])


@pytest.mark.parametrize("conjugated", [False, True])
def test_an_orbit_that_tips_over_keeps_its_sense_and_shows_its_sign(conjugated):
    times, modes = from_lal("IMRPhenomTPHM", 7.7, (-0.63, 0.11, -0.56), start_mf=0.007)
    stored = {mode: -series.conj() if conjugated else series for mode, series in modes.items()}
    run = ws.Run.from_arrays("a", times, stored, "strain")
    assert run.merger().circularity > 0.8 and (run.mirrored, run.sign_source) == (conjugated, "measured")
    np.testing.assert_array_equal(run.modes[2, 1], modes[2, 1])
