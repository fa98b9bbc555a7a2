import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import wavesmith as ws
from wavesmith.report.audit import write_audit


def test_the_command_reports_a_fault_in_the_files(command, stand_in_folder, tmp_path):
    folder = shutil.copytree(stand_in_folder, tmp_path / "catalog")
    for file in folder.glob("eco12/*/mp_psi4_l2_m0_*"):
        rows = np.loadtxt(file)
        rows[:, 1] *= 1.5
        np.savetxt(file, rows)
    done = command("audit", folder, "-o", tmp_path / "out", "--where", "omega=:0.9")
    assert done.returncode == 0, done.stderr
    assert "SYNTHETIC" in done.stdout
    assert "eco12" in done.stdout
    record = json.loads((tmp_path / "out" / "audit.json").read_text())
    (finding,) = record["findings"]
    assert finding.keys() >= {"run", "mode", "kind", "start", "end", "score", "message"}
    assert (finding["run"], finding["mode"], record["synthetic"]) == ("eco12", [2, 0], True)
    assert (tmp_path / "out" / "report.html").read_text().count("data:image/png") == 3


def test_bad_input_gives_one_line_and_status_2(command, stand_in_folder, tmp_path):
    done = command("audit", stand_in_folder, "-o", tmp_path, "--where", "omega>0.9")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "mass_ratio=1.5:4" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "unet"}, "auto or waldo"),
        ({"quantile": 0.9}, "--method waldo"),
        ({"method": "waldo", "quantile": 99}, "between 0 and 1"),
        ({"method": "waldo", "epochs": 0}, "1 or more"),
        ({"where": {"spin": (0, 1)}}, "Choose from: omega"),
        ({"where": {"omega": (2, 3)}}, "Widen the range"),
    ],
)
def test_bad_options_are_refused_with_the_mend(stand_in, options, message):
    with pytest.raises(ws.InputError, match=message):
        ws.audit(stand_in, **options)


def test_unusable_catalogs_are_refused(stand_in, stand_in_folder, binaries):
    with pytest.raises(ws.InputError, match="adm_mass"):
        ws.audit(stand_in_folder / "eco01")
    with pytest.raises(ws.InputError, match="holds no psi4"):
        ws.audit(stand_in, reference=binaries)
    with pytest.raises(ws.InputError, match="only the runs on trial"):
        ws.audit(stand_in, reference=stand_in)


def test_names_stay_text_and_a_users_page_is_not_replaced(binaries, tmp_path):
    name = r"<script>a_b$c\x$"
    runs = [replace(run, parameters={name: float(index)}) for index, run in enumerate(binaries.runs[:2])]
    empty = replace(runs[0], name=name, modes={(2, 2): 0 * runs[0].modes[2, 2]})
    findings = ws.audit(ws.Catalog((*runs, empty)))
    page = write_audit(findings, tmp_path / "out").read_text()
    assert findings.runs == [name]
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(ws.InputError, match="did not write it"):
        write_audit(findings, tmp_path)
    assert not (tmp_path / "audit.json").exists()
