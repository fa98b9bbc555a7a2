import csv
import json
import os
import pty
import shlex
import subprocess
import sys

import numpy as np
import pytest
from generated import GPS
from gwosc_server import Event, serve_gwosc, write_gwosc_hdf5

import wavesmith as ws
from wavesmith.cli import app
from wavesmith.detector.files.strain import read_strain

COLUMNS = (
    "omega total_mass total_mass_source luminosity_distance redshift theta_jn phase psi ra dec "
    "geocent_time log_likelihood_ratio"
)


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="module")
def demo(demo_folder):
    """The demo's folder, and the options of a quick analysis of its data."""
    folder = demo_folder
    strains = [word for name in ("H1", "L1") for word in ("--strain", f"{name}={folder}/strain/{name}.hdf5")]
    return folder, ["--time", GPS, *strains, "--samples", 300, "--no-report"]


def test_the_demo_finds_its_injection(demo):
    summary = summary_of(demo[0])
    assert summary["synthetic"] and summary["converged"] and summary["effective_samples"] >= 5000
    assert summary["best_snr"] == pytest.approx(18, abs=2.5)
    with (demo[0] / "posterior.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert set(COLUMNS.split()) < set(rows[0])
    assert 0.005 < np.mean([float(row["total_mass"]) < 250 for row in rows]) < 0.995
    assert json.loads((demo[0] / "audit" / "audit.json").read_text())["findings"] == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [("catalog", "59"), ("catalog/eco01", "code units"), ("model.h5", "(2,0)"), (".", "ln B")],
)
def test_info_describes_everything_and_keeps_the_label(command, demo, path, expected):
    printed = command("info", demo[0] / path).stdout
    assert expected in printed and "SYNTHETIC" in printed


def test_the_printed_command_repeats_the_run(command, demo, tmp_path):
    assert (
        command(
            "infer",
            demo[0] / "model.h5",
            "-o",
            tmp_path,
            *demo[1],
            "--seed",
            4,
            "--prior",
            "luminosity_distance=100,3000,euclidean",
        ).returncode
        == 0
    )
    first = summary_of(tmp_path)
    assert command(*shlex.split(first["command"])[1:], "--no-report").returncode == 0
    assert summary_of(tmp_path) == first and not (tmp_path / "report.html").exists()


def test_two_results_are_compared_once_the_printed_command_has_run(command, demo, tmp_path):
    assert (
        command(
            "build",
            demo[0] / "catalog",
            "-o",
            tmp_path / "m.h5",
            "--method",
            "svd",
            "--modes",
            "2,2",
            "--window",
            -120,
            100,
            "--radius",
            100,
        ).returncode
        == 0
    )
    model = ws.load_model(tmp_path / "m.h5")
    assert (list(model.modes(omega=0.85)), model.times[0], model.provenance["radii"]) == (
        [(2, -2), (2, 2)],
        -120,
        ["100"],
    )
    command("infer", tmp_path / "m.h5", "-o", tmp_path / "other", *demo[1])
    refused = command("info", demo[0], tmp_path / "other")
    assert refused.returncode == 2
    mend = shlex.split(refused.stderr.split("Run: ")[1])
    assert command(*mend[1:], "--samples", 300, "--no-report").returncode == 0
    assert "ln B of" in command("info", demo[0], mend[mend.index("-o") + 1]).stdout


def test_an_event_is_fetched_once_and_then_works_offline(command, demo, tmp_path):
    files = {}
    for name in ("H1", "L1"):
        strain = read_strain(demo[0] / f"strain/{name}.hdf5", name)
        files[name] = write_gwosc_hdf5(
            tmp_path / f"{name}.hdf5", strain.samples, strain.start_gps, strain.rate_hz, name
        )
    line = ("infer", demo[0] / "model.h5", "-o", tmp_path / "out", "--samples", 300, "--no-report", "--event")
    with serve_gwosc({"GW190521": Event(GPS, files)}) as server:
        environment = os.environ | server.environment(tmp_path / "cache")
        assert command(*line, "GW190521", env=environment).returncode == 0
    assert command(*line, "GW190521", env=environment).returncode == 0
    assert command(*line, "GW150914", env=environment).returncode == 2
    command("infer", demo[0] / "model.h5", "-o", tmp_path / "files", *demo[1])
    assert summary_of(tmp_path / "out")["log_bayes_factor"] == pytest.approx(
        summary_of(tmp_path / "files")["log_bayes_factor"], abs=1e-6
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("info nowhere", "nowhere: no such file"),
        ("build catalog -o catalog/catalog.csv", "wavesmith did not write it"),
        ("build catalog -o x.h5 --modes 22", "--modes 2,2"),
        ("build catalog -o x.h5 --method magic", "Choose one of auto"),
        ("build catalog -o x.h5 --exclude eco99", "no run named 'eco99'"),
        ("build catalog -o x.h5 --radius 70", "Choose one of 100, 140"),
        ("build --approximant Nonsense -o x.h5", "Try IMRPhenomTHM"),
        ("infer model.h5 -o out", "either --event"),
        ("infer model.h5 -o out --time 1 --strain strain/H1.hdf5", "H1=FILE"),
        ("infer model.h5 -o model.h5/out --time 1 --strain H1=strain/H1.hdf5", "is a file"),
        ("infer catalog/eco01 -o out --time 1 --strain H1=strain/H1.hdf5", "adm_mass"),
        ("suggest summary.json", "summary.json"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(command, demo, line, message):
    finished = command(*line.split(), cwd=demo[0])
    assert (finished.returncode, len(finished.stderr.splitlines())) == (2, 1) and message in finished.stderr


def test_status_3_when_sampling_does_not_converge(demo, tmp_path, monkeypatch):
    monkeypatch.setattr("wavesmith.sampling.sampler._PATIENCE_CHUNKS", (1,))
    words = ["infer", demo[0] / "model.h5", "-o", tmp_path, *demo[1], "--samples", 100_000]
    assert app(list(map(str, words)), standalone_mode=False) == 3
    assert not summary_of(tmp_path)["converged"]


def test_suggest_names_points_in_range(command, demo):
    rows = command("suggest", demo[0] / "model.h5", "-n", 3).stdout.splitlines()[2:5]
    assert all(0.8 <= float(row.split()[0]) <= 0.93 for row in rows) and len(set(rows)) == 3


def test_progress_is_shown_on_a_terminal(demo, tmp_path):
    ours, theirs = pty.openpty()
    words = ["infer", demo[0] / "model.h5", "-o", tmp_path, *demo[1]]
    with subprocess.Popen(
        [sys.executable, "-m", "wavesmith", *map(str, words)],
        stderr=theirs,
        stdout=theirs,
        env=os.environ | {"TERM": "xterm"},
    ):
        shown = b""
        while b"SYNTHETIC" not in shown and b"rror" not in shown:
            shown += os.read(ours, 4096)
    assert any(step in shown for step in (b"Scanning the prior", b"Tabulating", b"Adapting"))


def imported_by(program):
    printed = subprocess.run(
        [sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"],
        capture_output=True,
        text=True,
        check=True,
    )
    return {name.split(".")[0] for name in printed.stdout.splitlines()[-1].split()}


def test_help_imports_nothing_heavy_and_the_main_job_no_torch(demo, tmp_path):
    assert not imported_by("import wavesmith.cli") & {"numpy", "h5py"}
    words = list(map(str, ["infer", demo[0] / "model.h5", "-o", tmp_path, *demo[1]]))
    program = f"import wavesmith as ws, wavesmith.cli; ws.build; ws.cli.app({words}, standalone_mode=False)"
    assert not imported_by(program) & {"torch", "matplotlib", "astropy", "gwpy", "bilby"}
