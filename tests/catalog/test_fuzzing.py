"""Damaged input opens or raises InputError. WAVESMITH_FUZZ_CASES sets how many cases each file gets."""

import json
import os
import random
import re
from contextlib import suppress

import h5py
import numpy as np
import pytest
from catalog.sample_files import (
    psi4,
    rows,
    write_bam,
    write_columns,
    write_core,
    write_grchombo,
    write_lvcnr,
    write_maya,
    write_mayawaves,
    write_nrpy,
    write_sxs,
)
from gwosc_server import write_gwosc_hdf5

import wavesmith as ws
from wavesmith.cli.describe.runs import print_catalog, print_run
from wavesmith.detector.files.psd import read_psd
from wavesmith.detector.files.strain import read_strain

CASES = int(os.environ.get("WAVESMITH_FUZZ_CASES", 60))
TIMES = np.arange(0, 500, 20.0)
WORDS = (
    *b'\n \r \t , ; " # = . - e \0 \xff \xef\xbb\xbf \\ / ~ < [ ] { } path radius extrapolate'.split(b" "),
    *b"nan inf -inf 0 -1 1e308 1e-320 1e999 1e14 null true 1_0 1d5".split(),
    b" ",
    b"",
    b"9" * 400,
)
VALUES = (
    *(0, -1, 1e308, 1e-320, 2**62, np.nan, np.inf, 1j, True, "", "text", "1e999", np.bytes_(b"\xff")),
    *([], [1.0], [1.0, 2.0], [2.0, 1.0], ["a", "b"], np.zeros((0, 3)), np.ones((1, 3)), np.ones((4, 3))),
    *(np.ones((2, 2, 2)), np.zeros(3, "f4,f4"), h5py.Empty("f8"), np.void(b"x")),
)


def show_run(file):
    print_run(ws.open_run(file.parent, adm_mass=1))


def extrapolate(file):
    show_run(file)
    print_run(ws.open_run(file.parent, radius="extrapolate"))


def multipole(folder):
    write_columns(folder / "mp_psi4_l4_m4_r9.00.asc", TIMES, psi4(TIMES, 4), fmt="%g")
    return write_columns(folder / "mp_psi4_l2_m2_r9.00.asc", TIMES, psi4(TIMES), fmt="%g"), show_run


def multipole_hdf5(folder):
    with h5py.File(folder / "mp_psi4.h5", "w") as file:
        for name in ("l2_m2_r9.00", "l2_m0_r9.00", "l2_m2_r20.00"):
            file[name] = rows(TIMES, psi4(TIMES))
    return folder / "mp_psi4.h5", extrapolate


def grchombo(folder):
    write_grchombo(folder / "Weyl4_mode_22.dat", TIMES, {10: psi4(TIMES), 30: psi4(TIMES - 20)})
    return folder / "Weyl4_mode_22.dat", extrapolate


def plain_columns(folder):
    return write_columns(folder / "rhOverM_22.csv", TIMES, psi4(TIMES), fmt="%g", delimiter=","), show_run


def bam(folder):
    return write_bam(folder / "Rpsi4mode22_r1.l0", TIMES, psi4(TIMES), 9), show_run


def core(folder):
    return write_core(folder / "Rpsi4_l2_m2_r00090.txt", TIMES, psi4(TIMES), 2.7, "Psi4"), show_run


def maya(folder):
    return write_maya(folder / "Strain_l2_m2_r75.txt", TIMES, 20 * psi4(TIMES), 3, ""), show_run


def nrpy(folder):
    for radius in (10, 30):
        write_nrpy(folder, TIMES, {(2, 2): psi4(TIMES)}, radius)
    return folder / "Rpsi4_l2-r0030.0.txt", extrapolate


def mayawaves(folder):
    attributes = {"mass ratio": 0.5, "dimensionless spin 0": [0.1, 0, 0.5]}
    return write_mayawaves(folder / "run.h5", TIMES, {9: {(2, 2): psi4(TIMES)}}, attributes), show_run


def table(folder):
    for name in "abc":
        multipole(folder / name)
    text = "path,omega,chi1z,adm_mass,radius,note\na,0.8,0,1,9,x\nb,0.9,0.2,1.1,,y\nc,0.85,0.4,1.2,9,\n"
    (folder / "catalog.csv").write_text(text)
    return folder / "catalog.csv", lambda file: print_catalog(ws.open_catalog(file))


METADATA = {"reference_mass1": 0.6, "reference_mass2": 0.4, "remnant_mass": 0.9, "relaxation_time": 50}
SPINS = {
    "reference_dimensionless_spin1": [0, 0, 0.5],
    "remnant_spin": [0, 0, 0.6],
    "reference_orbital_frequency": [0.01, 0, 0.02],
    "reference_position1": [0, 4, 0],
    "reference_position2": [1, -6, 0],
}


def sxs_json(folder):
    (write_sxs(folder, times=TIMES) / "metadata.json").write_text(json.dumps(METADATA | SPINS, indent=0))
    return folder / "metadata.json", show_run


def sxs_text(folder):
    lines = [f"{name} = {str(value).strip('[]')}\n" for name, value in (METADATA | SPINS).items()]
    (write_sxs(folder, times=TIMES) / "metadata.txt").write_text("".join(lines))
    return folder / "metadata.txt", show_run


def sxs_hdf5(folder):
    return next(write_sxs(folder, {(2, 2): psi4(TIMES), (2, 1): psi4(TIMES)}, TIMES).iterdir()), show_run


def lvcnr(folder):
    vectors = {name + axis: 0.5 for name in ("LNhat", "spin1") for axis in "xyz"}
    attributes = {"nhatx": 1, "nhaty": -1, "nhatz": 0, "mass1": 2, "mass2": 1, "eta": 0.2, "eccentricity": 0}
    with h5py.File(write_lvcnr(folder / "run.h5", **vectors, **attributes), "r+") as file:
        file["NRTimes"] = np.linspace(0, 500, 50)
    return folder / "run.h5", show_run


def psd_text(folder):
    np.savetxt(folder / "psd.txt", np.column_stack([TIMES, 1e-46 * (1 + TIMES)]), fmt="%g", header="f H1")
    return folder / "psd.txt", lambda file: read_psd(file, "H1")


def psd_hdf5(folder):
    with h5py.File(folder / "psd.h5", "w") as file:
        file.create_dataset("psd", data=1e-46 * (1 + TIMES)).attrs.update(x0=0, dx=1, xunit="Hz", name="H1")
    return folder / "psd.h5", lambda file: read_psd(file, "H1")


def gwosc_text(folder):
    header = "strain for H1\nThis file has 4 samples per second\nstarting GPS 1000000000 duration 1"
    np.savetxt(folder / "strain.txt", np.ones(4), header=header)
    return folder / "strain.txt", lambda file: read_strain(file, "H1")


def strain_columns(folder):
    np.savetxt(folder / "strain.txt", np.column_stack([1e9 + np.arange(4) / 4, np.ones(4)]), fmt="%.2f")
    return folder / "strain.txt", lambda file: read_strain(file, "H1")


def strain_hdf5(folder):
    return write_gwosc_hdf5(folder / "strain.h5", TIMES, 1e9, 4, "H1"), lambda file: read_strain(file, "H1")


def damage_text(file, chance):
    parts = re.split(rb"([\s,=]+)", file.read_bytes())
    for _ in range(chance.choice([1, 1, 2, 5])):
        at, word = chance.randrange(len(parts) or 1), chance.choice(WORDS)
        here = b"".join(parts[at : at + 1])
        match chance.randrange(6):
            case 0:
                parts[at:] = [here[: chance.randrange(len(here) + 1)]]
            case 1:
                parts[at:at] = parts[chance.randrange(at + 1) : at]
            case 2:
                parts[at : at + 1] = [here[: len(here) // 2] + word + here[len(here) // 2 :]]
            case _:
                parts[at : at + 1] = [word]
    file.write_bytes(b"".join(parts))


def damage_hdf5(file, chance):
    with h5py.File(file, "r+") as opened:
        for _ in range(chance.choice([1, 1, 2])):
            names = []
            opened.visit(names.append)
            places = [(opened, name) for name in names]
            places += [(opened[name].attrs, key) for name in ["/", *names] for key in opened[name].attrs]
            if not places:
                return
            holder, name = chance.choice(places)
            item, action = holder[name], chance.randrange(8)
            if (
                action < 3
                and isinstance(item, h5py.Dataset)
                and item.size
                and item.dtype == float
                and item.ndim
            ):
                item[tuple(map(chance.randrange, item.shape))] = chance.choice(VALUES[:7])
                continue
            del holder[name]
            if action < 7:
                holder[name] = chance.choice(VALUES)
            elif holder is opened:
                opened.create_group(name)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "sample",
    [
        *(multipole, multipole_hdf5, grchombo, plain_columns, table, sxs_json, sxs_text, sxs_hdf5, lvcnr),
        *(bam, core, maya, nrpy, mayawaves),
        *(psd_text, psd_hdf5, gwosc_text, strain_columns, strain_hdf5),
    ],
)
def test_every_failure_is_an_input_error(tmp_path, capsys, sample):
    file, read = sample(tmp_path)
    sound = file.read_bytes()
    read(file)
    for case in range(CASES):
        file.write_bytes(sound)
        (damage_hdf5 if file.suffix == ".h5" else damage_text)(file, random.Random(case))
        with suppress(ws.InputError):
            read(file)
        capsys.readouterr()
