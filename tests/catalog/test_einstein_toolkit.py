import h5py
import numpy as np
import pytest
from catalog.sample_files import TIMES, psi4, rows, write_multipole
from hypothesis import given
from hypothesis import strategies as st

import wavesmith as ws
from wavesmith.catalog.readers.series import join_restarts


def write_restarts(folder, *restarts):
    for index, (times, values) in enumerate(restarts):
        write_multipole(folder / f"output-{index:04d}" / "run", times, values)


@pytest.mark.parametrize(
    ("restarts", "expected"),
    [
        ([([0, 1, 2, 3, 2, 3, 4], [0, 1, 2, 3, 20, 30, 40])], [0, 1, 20, 30, 40]),
        ([([0, 1, 2, 3], [0, 1, 2, 3]), ([2, 3, 4], [20, 30, 40])], [0, 1, 20, 30, 40]),
        ([([0, 1, 2, 3, 4], [0, 1, 2, 3, 4]), ([1, 2], [10, 20])], [0, 10, 20, 3, 4]),
        ([([0, 1, 2], [0, 1, 2]), ([], []), ([2, 3, 4], [20, 30, 40])], [0, 1, 20, 30, 40]),
        ([([0, 1, 2], [0, 1, 2]), ([2.000001, 3, 4], [20, 30, 40])], [0, 1, 20, 30, 40]),
        ([([0, 1], [0, 1]), ([0, 1, 2, 3, 4], [5, 10, 20, 30, 40])], [5, 10, 20, 30, 40]),
        ([(np.repeat(range(5), 2), range(10))], [1, 3, 5, 7, 9]),
    ],
    ids=["one file", "two", "inside", "empty", "other rounding", "from scratch", "every row twice"],
)
def test_the_later_restart_wins(tmp_path, restarts, expected):
    write_restarts(tmp_path, *restarts)
    run = ws.open_run(tmp_path)
    np.testing.assert_allclose(run.times, [0, 1, 2, 3, 4], atol=2e-6)
    assert run.modes[2, 2].tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 20)), min_size=1, max_size=6))
def test_restarts_act_like_overwriting_a_dictionary(spans):
    pieces = [
        np.array([[time, index] for time in range(start, start + length)], float).reshape(-1, 2)
        for index, (start, length) in enumerate([(0, 3), *spans])
    ]
    expected = sorted(dict(np.concatenate(pieces).tolist()).items())
    assert list(map(tuple, join_restarts("run", pieces).tolist())) == expected


@pytest.mark.parametrize("style", ["%.18e", "%.19g", "%.10f"])
def test_a_last_line_cut_anywhere_gives_no_wrong_value(tmp_path, style):
    table = rows(TIMES[480:500], 1e-4 * psi4()[480:500])
    file = tmp_path / "mp_psi4_l2_m2_r1.00.asc"
    np.savetxt(file, table, fmt=style)
    whole, expected = file.read_text(), np.loadtxt(file) @ [0, 1, 1j]
    for cut in range(1, len(whole.splitlines()[-1]) + 2):
        file.write_text(whole[:-cut])
        series = ws.open_run(tmp_path).modes[2, 2]
        assert len(series) >= 19
        np.testing.assert_allclose(series, expected[: len(series)], rtol=1e-15)


@pytest.mark.parametrize(
    "text",
    [
        "0 0 0\n1 1 0\n2 20 0\n3 30 0\n4 40 0",
        "0 0 0\n1 1 0\n2 20 0\n3 30 0\n4 40 0\n5 5",
        "0 0 0\n1 1 0\n2 20 0\n3 30 0\n4 40 0\n5 5\n",
        "0 0 0\n1 1 0\n2 2 0\n3 3 0\n4 4.1 1 0\n2 20 0\n3 30 0\n4 40 0\n",
    ],
    ids=["no last line end", "cut", "cut, then saved", "a restart appended to a cut line"],
)
def test_what_a_killed_job_leaves(tmp_path, text):
    (tmp_path / "mp_psi4_l2_m2_r1.00.asc").write_text(text)
    assert ws.open_run(tmp_path).modes[2, 2].tolist() == [0, 1, 20, 30, 40]


def test_a_broken_line_elsewhere_is_named(tmp_path):
    (tmp_path / "mp_psi4_l2_m2_r1.00.asc").write_text("# note\n0 0 0\n1 oops 0\n2 2 0\n")
    with pytest.raises(ws.InputError, match=r"r1\.00\.asc: line 3 \('1 oops 0'\)"):
        ws.open_run(tmp_path)


@pytest.mark.parametrize("missing", [0, 400, -1])
@pytest.mark.parametrize("shorter", [2, 3])
def test_a_mode_with_one_more_row_is_matched_by_time(tmp_path, missing, shorter):
    kept = np.delete(TIMES, missing)
    for m in (2, 3):
        times = kept if m == shorter else TIMES
        write_multipole(tmp_path, times, psi4(times, m), (m, m))
    run = ws.open_run(tmp_path)
    np.testing.assert_array_equal(run.times, kept)
    for m in (2, 3):
        np.testing.assert_array_equal(run.modes[m, m], psi4(kept, m))


def test_a_mode_on_other_times_is_interpolated_and_cuts_no_other_short(tmp_path):
    write_multipole(tmp_path, TIMES, psi4())
    other = np.arange(0, 260.1, 0.4)
    write_multipole(tmp_path, other, psi4(other, 3), (3, 3))
    run = ws.open_run(tmp_path)
    np.testing.assert_array_equal(run.modes[2, 2], psi4())
    np.testing.assert_allclose(run.modes[3, 3], np.where(TIMES <= 260, psi4(m=3), np.nan), atol=1e-7)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("mp_Psi4", ".asc"),
        ("mp_Psi4r", ".asc.gz"),
        ("mp_WeylScal4::Psi4i", ".asc.bz2"),
        ("Ylm_WEYLSCAL4::Psi4r", ".asc"),
    ],
)
def test_names_compression_and_code_units(tmp_path, name, suffix):
    mass, radius = 1.6, 80.0
    write_multipole(tmp_path, TIMES * mass, psi4() / (radius * mass), (2, 2), radius, name, suffix)
    write_multipole(tmp_path, TIMES, np.ones(1000), (2, 2), radius, "mp_phi2")
    write_multipole(tmp_path, TIMES, np.ones(1000), (0, 0), radius, name)
    run = ws.open_run(tmp_path, adm_mass=mass)
    assert (run.units, run.quantity, list(run.modes)) == ("M", "psi4", [(2, 2)])
    np.testing.assert_allclose(run.times, TIMES)
    np.testing.assert_allclose(run.modes[2, 2], psi4(), rtol=1e-14)
    assert ws.open_run(tmp_path).units == "code"


def test_hdf5_restarts_behind_links_in_numerical_order(tmp_path):
    (tmp_path / "run").mkdir()
    for number, span, factor in ((9, slice(600), 1), (10, slice(500, None), 2)):
        (tmp_path / f"scratch{number}").mkdir()
        (tmp_path / f"run/output-{number}").symlink_to(tmp_path / f"scratch{number}")
        with h5py.File(tmp_path / f"scratch{number}/mp_psi4.h5", "w") as file:
            file["l2_m2_r50.00"] = rows(TIMES, factor * psi4() / 50)[span]
    (tmp_path / "run/output-11").mkdir()
    (tmp_path / "run/output-11/mp_psi4.h5").touch()
    (tmp_path / "scratch9/loop").symlink_to(tmp_path / "run")
    expected = psi4() * np.where(TIMES < 250, 1, 2)
    np.testing.assert_allclose(ws.open_run(tmp_path / "run").modes[2, 2], expected, rtol=1e-14)


def test_two_simulations_do_not_pass_for_restarts(tmp_path):
    write_multipole(tmp_path / "low/output-0000", TIMES, psi4())
    write_multipole(tmp_path / "high/output-0000", TIMES, 1.01 * psi4())
    with pytest.raises(ws.InputError, match="more than one simulation"):
        ws.open_run(tmp_path)


def test_real_restarts(data):
    folder = data / "formats/einstein-toolkit-overlapping-restarts"
    expected = {
        t: 75 * (re + 1j * im) for file in sorted(folder.glob("*/*")) for t, re, im in np.loadtxt(file)
    }
    run = ws.open_run(folder)
    assert run.times.tolist() == sorted(expected)
    np.testing.assert_allclose(run.modes[2, 2], [expected[time] for time in run.times], rtol=1e-15)
    assert run.rotation_sense < -0.9  # it stops before the merger, and its junk turns the other way


def test_real_hdf5(data):
    folder = data / "formats/einstein-toolkit-hdf5"
    expected = {}
    for path in sorted(folder.glob("*/*/*.h5")):
        with h5py.File(path) as file:
            expected |= {t: 300 * (re + 1j * im) for t, re, im in file["l3_m-3_r300.00"][()]}
    run = ws.open_run(folder, radius=300)
    np.testing.assert_allclose(run.modes[3, -3], [expected[time] for time in sorted(expected)], rtol=1e-15)
