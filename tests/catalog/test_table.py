import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavesmith._util.errors import InputError
from wavesmith.catalog.table import read_table

CLEAN = "path,omega,adm_mass\nruns/a,0.85,1.125\nruns/b,0.9,1.25\nruns/c,0.925,1.375\n"
EXPECTED = {"a": (0.85, 1.125), "b": (0.9, 1.25), "c": (0.925, 1.375)}


def read(folder, text):
    (folder / "catalog.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(folder / "catalog.csv")


def with_column(name, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(CLEAN.split(), (name, *cells), strict=True))


SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d)\.(\d+)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces": CLEAN.replace(",", " ,\xa0 ").replace("\n", " \n "),
    "quotes and spaces": re.sub(r"([^,\n]+)", r' "\1" ', CLEAN),
    "letter case": CLEAN.replace("path,omega,adm_mass", "Path,OMEGA,ADM_Mass"),
    "words": CLEAN.replace("adm_mass", "ADM mass"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "title": 'The 3" runs; 2024, the path to them is below,,\n\nsep=,\n' + CLEAN,
    "comments": "# path,old\n# made by me\n" + CLEAN.replace("runs/b", "#runs/x,1,1\nruns/b") + "# end",
    "failed formulas": "".join(
        f"{cell},{line}\n"
        for cell, line in zip(("check", "#DIV/0!", "#N/A", '"#NAME?"'), CLEAN.split(), strict=True)
    ),
    "commented header": "# " + CLEAN,
    "header twice": CLEAN.replace("runs/c", "path,omega,adm_mass\nruns/c"),
    "text column": with_column("status", '"ok, but\nshort"', "2", "rerun"),
    "notes": with_column("notes", "", "2", ""),
    "index from pandas": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.split())),
    "other order": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.split()),
    "backslashes": CLEAN.replace("/", "\\"),
    "dot and slash": re.sub(r"(runs/.)", r"./\1/", CLEAN),
}


@pytest.mark.parametrize("form", SAVED)
def test_as_people_save_it(tmp_path, form):
    assert [
        (row.name, row.path, row.parameters, row.metadata["adm_mass"]) for row in read(tmp_path, SAVED[form])
    ] == [
        (name, tmp_path / "runs" / name, {"omega": omega}, mass) for name, (omega, mass) in EXPECTED.items()
    ]


@given(
    values=st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    note=st.text(st.characters(codec="utf-8", exclude_characters="\0\N{REPLACEMENT CHARACTER}"), max_size=10),
)
def test_any_numbers_survive_any_dialect(tmp_path_factory, values, delimiter, mark, quoting, note):
    text = io.StringIO()
    cells = [[f"r{i}", f"x{note}", f"{value:.17e}".replace(".", mark)] for i, value in enumerate(values)]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([["path", "text", "x"], *cells])
    rows = read(tmp_path_factory.getbasetemp(), text.getvalue())
    assert [row.parameters for row in rows] == [{"x": value} for value in values]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace(".", ","), "line 2: has a cell under no column name"),
        (CLEAN.replace("0.9,", "O.9,"), "line 3, at 'O.9': `omega` must be a number"),
        (CLEAN.replace("0.9,", ","), "line 3, at '': `omega` must be a number"),
        (CLEAN.replace("1.25", "-1.25"), "`adm_mass` must be a positive number"),
        (with_column("tilt", "30°", "45°", "60°"), "`tilt` must be a number"),
        (with_column("Omega", 1, 2, 3), "two columns are named `omega`"),
        (with_column("steps", '"1,200"', 900, 800), "may be 1200 or 1.200"),
        ("path;omega;steps\na;0,85;1.200\n", "may be 1200 or 1.200"),
        (with_column("mass_ratio", 1, 0.5, 0.25), "1 or more, the inverse of Bilby's. Write 2"),
        (with_column("text", '"open', "b", "c"), "line 2: .* never closed"),
        ("omega,path\n0.8,a\n#REF!,b\n0.9,c\n", "line 3, at '#REF!': `omega` must be a number"),
        (CLEAN.replace("runs/b", ""), "line 3: has no `path`"),
        (CLEAN.replace("path", "folder"), "needs a header with a `path` column"),
        (CLEAN.split()[0], "lists no runs"),
        (CLEAN.encode("utf-16"), "Save it as CSV UTF-8"),
    ],
)
def test_an_ambiguous_table_says_why(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"catalog\.csv.*{cause}"):
        read(tmp_path, text)


def test_values_copied_from_sxs(tmp_path):
    rows = read(tmp_path, "path,mass_ratio,eccentricity,resolution\na,0.9999,<0.0001,3\nb,2,0.1,4\n")
    assert rows[0].parameters == {"mass_ratio": 1.0, "eccentricity": 1e-4}
    assert rows[0].metadata == {"resolution": "3"}
