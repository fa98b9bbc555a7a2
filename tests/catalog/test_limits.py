import bz2
import os

import h5py
import pytest
from catalog.sample_files import write_lvcnr, write_sxs

import wavesmith as ws
from wavesmith.catalog import limits, text_files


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
