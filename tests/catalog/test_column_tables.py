import h5py
import numpy as np
import pytest
from catalog.sample_files import (
    TIMES,
    psi4,
    rows,
    strain,
    write_bam,
    write_columns,
    write_core,
    write_maya,
    write_nrpy,
)

import wavesmith as ws
from wavesmith._util.inputs.text_files import read_columns


@pytest.mark.parametrize("header", ["", "Time Real Imag Amp Phase"])
@pytest.mark.parametrize("columns", [3, 5])
@pytest.mark.parametrize("series", [strain(), 0.5 * strain().real * np.exp(0.4j)], ids=["orbit", "head-on"])
def test_mayas_strain_whole_or_cut(tmp_path, header, columns, series):
    run = ws.open_run(
        write_maya(tmp_path / "Strain_l2_m2_r75.txt", TIMES, series, columns, header), adm_mass=2
    )
    assert (run.mirrored, run.radius, run.times[-1]) == (False, 75, TIMES[-1])
    np.testing.assert_allclose(run.modes[2, 2], series, atol=1e-16)


@pytest.mark.parametrize(
    ("name", "header"),
    [("h_l2_m2_r75.txt", "Time Real Imag Amp Phase"), ("Strain_l2_m2_r75.txt", "Time Amp Phase Real Imag")],
)
def test_other_five_columns_are_not_mayas(tmp_path, name, header):
    with pytest.raises(ws.InputError, match="speaks of Amp"):
        ws.open_run(write_maya(tmp_path / name, TIMES, strain(), header=header))


def test_plain_strain_under_mayas_name(tmp_path):
    file = write_columns(tmp_path / "Strain_l2_m2_r75.txt", TIMES, strain() / 75)
    np.testing.assert_allclose(ws.open_run(file, adm_mass=1).modes[2, 2], strain())
    write_columns(file, TIMES, strain().real / 75)
    with pytest.raises(ws.InputError, match="may hold MAYA's"):
        ws.open_run(file)


@pytest.mark.parametrize(
    ("name", "header"), [("Rh_l2_m2_r00400.txt", ""), ("rh_22.asc", "u/M:0 Reh/M:1 Imh/M:2 Momega:3 A/M:4")]
)
def test_cores_strain_cut_to_three_columns(tmp_path, name, header):
    run = ws.open_run(write_columns(tmp_path / name, TIMES, strain(), header=header), adm_mass=2.7)
    np.testing.assert_array_equal([run.times, run.modes[2, 2]], [TIMES, strain()])


def test_core_prefers_strain_and_its_own_extrapolation(tmp_path):
    write_core(tmp_path / "Rpsi4_l2_m2_r00400.txt", TIMES, psi4(), 2.7, "Psi4")
    for radius, factor in (("00400", 1.1), ("Inf", 1)):
        write_core(tmp_path / f"Rh_l2_m2_r{radius}.txt", TIMES, factor * strain(), 2.7)
    for radius, factor in ((None, 1), ("extrapolate", 1), (400, 1.1)):
        run = ws.open_run(tmp_path, radius=radius)
        assert (run.light_arrives, run.metadata) == (None, {"adm_mass": 2.7})
        np.testing.assert_array_equal(run.modes[2, 2], factor * strain())


def test_retarded_times_extrapolate(tmp_path):
    for radius in (60, 120):
        write_nrpy(tmp_path, TIMES, {(2, 2): psi4() * (1 + 5 / radius), (2, -1): psi4(m=-1) / 9}, radius)
    assert (ws.open_run(tmp_path).radius, ws.open_run(tmp_path).light_arrives) == (120, None)
    run = ws.open_run(tmp_path, radius="extrapolate")
    np.testing.assert_allclose(
        [run.modes[2, 2], run.modes[2, -1]], [psi4(run.times), psi4(run.times, -1) / 9], atol=1e-6
    )


def test_bams_levels_restarts_and_negative_m(tmp_path):
    write_bam(tmp_path / "run/Rpsi4mode2m2_r12.l0", TIMES[::2], 2 * psi4(TIMES[::2], -2), 80)
    write_bam(tmp_path / "run/Rpsi4mode2m2_r12.l1", TIMES[:600], psi4(m=-2)[:600], 80)
    write_bam(restart := tmp_path / "run_2/Rpsi4mode2m2_r12.l1", TIMES[500:], psi4(m=-2)[500:])
    run = ws.open_run(tmp_path)
    assert run.radii == (80,)
    np.testing.assert_array_equal(run.modes[2, -2], psi4(m=-2))
    with pytest.raises(ws.InputError, match="only an index"):
        ws.open_run(restart)


def test_unknown_columns_are_refused_with_the_names_that_set_the_scale(tmp_path):
    np.savetxt(tmp_path / "h_l2_m2_r75.dat", np.column_stack([rows(TIMES, strain()), TIMES]))
    with pytest.raises(ws.InputError, match=r"has 4 columns.*only if they are not yet multiplied by r"):
        ws.open_run(tmp_path)


@pytest.mark.parametrize(
    "cell", ["#DIV/0!", "#N/A", '"#NAME?"', "#¡VALOR!", "#ЗНАЧ!", "#NV", "Err:502", "####"]
)
@pytest.mark.parametrize("line", [2, 3, 4])
@pytest.mark.parametrize("separator", [",", "\t", "; "])
def test_a_row_that_starts_with_a_failed_formula(tmp_path, cell, line, separator):
    lines = ["t,re,im", "0,1,2", "1,1,2", "2,1,2"]
    lines[line - 1] = f"{cell},1,2"
    (file := tmp_path / "h_22.csv").write_text("\n".join([*lines, ""]).replace(",", separator), "utf-8")
    with pytest.raises(ws.InputError, match=f"line {line} "):
        ws.open_run(file)


def test_one_column_with_a_failed_formula_and_comments_that_are_none(tmp_path):
    (file := tmp_path / "strain.txt").write_text("#REF!\n1\n2\n")
    with pytest.raises(ws.InputError, match="line 1 "):
        read_columns(file, 10)
    file.write_text("#WARNING!\n#N/A means absent\n#ND data\n### 1\n#TODO! check\n1\n#2\n#####\n3\n")
    assert read_columns(file, 100).rows.ravel().tolist() == [1, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path\n#REF!\na\n", "#REF!: no such file"),
        ("path,x\n#REF!,\na,1\n", "line 2"),
        ("x,path\n#ЗНАЧ!,a\n1,a\n", "line 2"),
        ("x,path\n#DIV/0!,a\n#DIV/0!,b\n1,c\n", "line 2"),
    ],
)
def test_a_failed_formula_in_a_catalog_drops_no_run_and_no_parameter(tmp_path, text, cause):
    (tmp_path / "catalog.csv").write_text(text, "utf-8")
    with pytest.raises(ws.InputError, match=cause):
        ws.open_catalog(tmp_path)


def test_real_maya_strain_is_the_second_integral_of_its_psi4(data):
    h = ws.open_run(data / "formats/maya-strain/Strain_l2_m2_r75.txt")
    expected = ws.open_run(data / "formats/maya-strain", adm_mass=1).modes[2, 2][1:-1]
    derived = np.diff(h.modes[2, 2], 2) / np.diff(h.times).mean() ** 2
    assert not h.mirrored and np.linalg.norm(derived - expected) < 0.01 * np.linalg.norm(expected)


def test_maya_without_its_real_part_is_refused(tmp_path):
    file, series = tmp_path / "Strain_l2_m2_r75.txt", strain()
    columns = np.column_stack([TIMES, series.imag, np.abs(series), np.angle(series)])
    np.savetxt(file, columns, header="Time Real Imag Amp Phase")
    with pytest.raises(ws.InputError, match="has 4 columns, not 5"):
        ws.open_run(file)


def test_real_core_is_refused_until_it_is_mended(data, tmp_path):
    file = data / "formats/core/Rh_l2_m2_r00400.txt"
    with pytest.raises(ws.InputError, match="multiplied by r = 400 twice"):
        ws.open_run(file)
    header = "".join(file.read_text().splitlines(keepends=True)[:3])
    np.savetxt(
        tmp_path / file.name, np.loadtxt(file) / [1, 400, 400, 1, 400, 1, 1], header=header, comments=""
    )
    assert np.abs(ws.open_run(tmp_path).modes[2, 2]).max() == pytest.approx(0.254, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "column", "radius", "light_arrives"),
    [
        ("bam/Rpsi4mode22_r12.l0", 1, 800, 800),
        ("nrpy/Rpsi4_l2-r0100.0.txt", 9, 100, None),
        ("extrapolated-columns/psi4_l2_m2_rinf.asc.gz", 1, np.inf, None),
    ],
)
def test_real_tables_of_r_psi4(data, name, column, radius, light_arrives):
    file = data / "formats" / name
    expected = {row[0]: complex(*row[column : column + 2]) for row in np.loadtxt(file, comments=["#", '"'])}
    run = ws.open_run(file.parent)
    assert (run.quantity, run.units, run.radius, run.light_arrives) == ("psi4", "code", radius, light_arrives)
    assert dict(zip(run.times, run.modes[2, 2], strict=True)) == expected


def test_real_hdf5_of_mayawaves_cce_and_early_lvcnr(data):
    with h5py.File(data / "formats/mayawaves-hdf5/catalog0000.h5") as file:
        stored = file["radiative/psi4/radius=70.00/modes/l=2/m=2"]
        expected = 70 * (stored["real"][()] + 1j * stored["imaginary"][()])
    np.testing.assert_array_equal(ws.open_run(data / "formats/mayawaves-hdf5").modes[2, 2], expected)
    with h5py.File(data / "formats/sxs-cce/rhOverM_BondiCce_R0292_CoM.h5") as file:
        expected = file["Y_l2_m2.dat"][()] @ [0, 1, 1j]
    np.testing.assert_array_equal(ws.open_run(data / "formats/sxs-cce").modes[2, 2], expected)
    run = ws.open_run(data / "formats/lvcnr-early")
    with h5py.File(data / "formats/lvcnr-early/GT0901.h5") as file:
        knots, amplitude = file["amp_l2_m2/knots"][()], file["amp_l2_m2/data"][()]
    np.testing.assert_allclose(np.interp(knots, run.times, np.abs(run.modes[2, 2])), amplitude, atol=1e-3)
    assert (run.parameters["chi1z"], run.parameters["chi2z"]) == (0.33, -0.44)
