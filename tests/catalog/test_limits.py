import bz2
import itertools
import os

import h5py
import pytest
from catalog.sample_files import TIMES, strain, write_columns, write_lvcnr, write_sxs

import wavesmith as ws
from wavesmith._util.inputs import limits, text_files


def test_text_that_unpacks_to_a_terabyte(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "_ALWAYS_ALLOWED_BYTES", 2**20)  # keeps the test quick
    (tmp_path / "mp_psi4_l2_m2_r1.00.asc.bz2").write_bytes(bz2.compress(b"0" * 10**7) * 10**5)
    with pytest.raises(ws.InputError, match="more than the limit"):
        ws.open_run(tmp_path)


@pytest.mark.parametrize("name", ["mp_psi4_l2_m2_r1.00.asc", "catalog.csv"])
def test_a_huge_file_is_refused_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limits.MOST_TEXT_BYTES + 1)
    with pytest.raises(ws.InputError, match="more than the limit"):
        (ws.open_catalog if name == "catalog.csv" else ws.open_run)(tmp_path)


def test_too_many_samples(tmp_path):
    with h5py.File(tmp_path / "mp_psi4.h5", "w") as file:
        file.create_dataset("l2_m2_r1.00", (limits.MOST_SAMPLES_PER_MODE + 1, 3), float, compression="gzip")
    with pytest.raises(ws.InputError, match="5,000,001 samples"):
        ws.open_run(tmp_path)


def test_splines_that_span_an_age(tmp_path):
    with h5py.File(write_lvcnr(tmp_path / "run.h5"), "r+") as file:
        for kind in ("amp", "phase"):
            file[f"{kind}_l2_m2/X"][-1] = 1e12
    with pytest.raises(ws.InputError, match="The limits are"):
        ws.open_run(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path\n" + "a\n" * (limits.MOST_RUNS + 1), "20,000 runs"),
        ("path" + "".join(f",c{i}" for i in range(limits.MOST_TABLE_COLUMNS)), "500 columns"),
    ],
    ids=["runs", "columns"],
)
def test_too_large_a_table(tmp_path, text, cause):
    (tmp_path / "catalog.csv").write_text(text)
    with pytest.raises(ws.InputError, match=cause):
        ws.open_catalog(tmp_path)


def test_a_catalog_beyond_the_memory_is_refused_early(tmp_path, monkeypatch):
    write_sxs(tmp_path / "sound")
    (tmp_path / "rhOverM_damaged.h5").touch()  # would raise another error, were it ever reached
    rows = [f"r{index},sound\n" for index in range(100)]
    (tmp_path / "catalog.csv").write_text("".join(["name,path\n", *rows, "last,rhOverM_damaged.h5\n"]))
    monkeypatch.setattr(os, "sysconf", lambda name: 1000)
    with pytest.raises(ws.InputError, match="this machine has"):
        ws.open_catalog(tmp_path)


def from_tables(folder, modes, name):
    for mode, series in modes.items():
        write_columns(folder / name.format(*mode), TIMES, series)
    return ws.open_run(folder)


@pytest.mark.parametrize(
    "read",
    [
        lambda folder, modes: ws.Run.from_arrays("a", TIMES, modes, "strain"),
        lambda folder, modes: ws.Catalog.from_runs([ws.Run("a", TIMES, modes, "strain")])[0],
        lambda folder, modes: ws.open_run(write_sxs(folder, modes)),
        lambda folder, modes: ws.open_run(
            write_lvcnr(folder / "a.h5", dict.fromkeys(modes, (lambda t: 0 * t + 0.1,) * 2))
        ),
        lambda folder, modes: from_tables(folder, modes, "mp_psi4_l{}_m{}_r1.00.asc"),
        lambda folder, modes: from_tables(folder, modes, "h_l{}_m{}.dat"),
    ],
    ids=["arrays", "runs", "sxs", "lvcnr", "einstein toolkit", "plain"],
)
def test_the_highest_l(tmp_path, read):
    assert max(read(tmp_path, {(2, 2): strain(), (64, 2): strain()}).modes) == (64, 2)
    with pytest.raises(ws.InputError, match="l = 65, and the limit is 64"):
        read(tmp_path, {(2, 2): strain(), (65, 2): strain()})


def test_runs_from_python_keep_to_the_limits(monkeypatch):
    run = ws.Run("a", TIMES, {(2, 2): strain()}, "strain")
    with pytest.raises(ws.InputError, match="20,000 runs"):
        ws.Catalog.from_runs(itertools.repeat(run))
    monkeypatch.setattr(os, "sysconf", lambda name: 100)
    with pytest.raises(ws.InputError, match="this machine has"):
        ws.Catalog.from_runs([run])


@pytest.mark.parametrize("end", ["", "\n"])
def test_the_limit_on_rows_is_exact(tmp_path, end):
    (file := tmp_path / "rows.txt").write_text("1\n2\n3" + end)
    assert len(text_files.read_columns(file, 3).rows) == 3
    with pytest.raises(ws.InputError, match="limit of 2 rows"):
        text_files.read_columns(file, 2)
