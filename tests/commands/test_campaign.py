import json
import os
import signal
import socket
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

import wavesmith as ws
from wavesmith.commands.recovery import campaign
from wavesmith.commands.recovery.coverage import reaches_edge
from wavesmith.commands.workers import run_tasks

SMALL = {"injections": 4, "mass": (150, 400)}


@pytest.fixture(scope="module")
def reference(model, stand_in):
    return ws.recover(model, stand_in, workers=2, **SMALL)


def test_the_simulations_are_recovered(reference):
    assert [each["run"] for each in reference["injections"]] == ["eco02", "eco21", "eco39", "eco58"]
    for each in reference["injections"][1:3]:  # the others lie too near the prior's edge
        assert each["best_snr"] == pytest.approx(15, abs=0.05) and each["verdict"] == "signal"
        for name in ("omega", "total_mass", "boson_mass_ev"):
            assert each["parameters"][name]["lower"] < each["truth"][name] < each["parameters"][name]["upper"]
    assert reference["coverage"]["omega"] in (2, 3, 4) and reference["synthetic"]


def test_equal_masses_are_no_miss(sxs_model, data):
    catalog = ws.open_catalog(data / "catalogs/sxs-nonspinning")
    equal = min(catalog, key=lambda run: run.parameters["mass_ratio"])
    summary = ws.recover(sxs_model, ws.Catalog.from_runs([equal]), mass_injected=100, mass=(100, 130))
    (injection,) = summary["injections"]
    for name in ("mass_ratio", "total_mass"):
        assert injection["parameters"][name]["lower"] > injection["truth"][name]
        assert injection["on_edge"][name] and summary["coverage"][name] == 1
    assert "luminosity_distance" not in injection["on_edge"] and equal.name in summary["remarks"][-1]


@pytest.mark.parametrize(("peak", "reached"), [(-2, True), (0, True), (1.4, True), (2.1, False), (9, False)])
def test_a_posterior_that_avoids_the_edge_is_still_a_miss(peak, reached):
    """A cut Gaussian's 90% interval would end on the edge at a peak of 1.645."""
    samples = np.random.default_rng(0).normal(peak, 1, 200_000)
    assert reaches_edge(samples[samples > 0][:4000]) is reached


def test_rebuilding_leaves_the_injected_run_out(model, stand_in):
    rebuilt = campaign.rebuilt_without(model, stand_in, "eco30")
    assert set(model.provenance["runs"]) - set(rebuilt.provenance["runs"]) == {"eco30"}
    summary = ws.recover(model, stand_in, injections=1, mass=(150, 400), rebuild=True, noise=True)
    assert [each["run"] for each in summary["injections"]] == ["eco02"] and not summary["failed"]
    assert 0.02 < abs(summary["injections"][0]["best_snr"] - 15) < 3


def group_ends(group, within_s=8):
    """Whether the workers go too. Any that do not are ended here."""
    deadline = time.monotonic() + within_s
    while time.monotonic() < deadline:
        listed = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True).splitlines()
        if not any(int(line.split()[0]) == group and "Z" not in line for line in listed):
            return True
        time.sleep(0.1)
    os.killpg(group, signal.SIGKILL)
    return False


def test_a_killed_campaign_goes_on_where_it_was(model_file, stand_in_folder, reference, command, tmp_path):
    words = [
        "recover",
        model_file,
        stand_in_folder,
        "-o",
        tmp_path,
        "--injections",
        4,
        "--mass",
        150,
        400,
        "--workers",
        1,
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "wavesmith", *map(str, words)], start_new_session=True
    ) as process:
        while process.poll() is None and not list(tmp_path.glob("injections/*.json")):
            time.sleep(0.05)
        process.kill()
    assert group_ends(process.pid)
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("injections/*.json")}
    assert 0 < len(finished) < 4 and not (tmp_path / "summary.json").exists()

    assert command(*words).returncode == 0
    assert all(path.stat().st_mtime_ns == written for path, written in finished.items())
    assert json.loads((tmp_path / "summary.json").read_text())["injections"] == reference["injections"]
    louder = ws.recover(model_file, stand_in_folder, injections=1, mass=(150, 400), snr=20, output=tmp_path)
    assert louder["injections"][0]["best_snr"] == pytest.approx(20, abs=0.1)


def troubled_tasks(folder):
    """Each notes its start. One fails, and one kills its worker the first time."""

    def task(name):
        with (folder / name).open("a") as file:
            file.write("x")
        if name == "fails":
            raise ws.InputError("no good")
        if name == "dies" and (folder / name).read_text() == "x":
            time.sleep(1)
            os.kill(os.getpid(), signal.SIGKILL)
        from wavesmith._util.parallel import thread_count

        return {"threads": thread_count()}

    return {name: partial(task, name) for name in ("first", "fails", "dies", "last")}


def check_troubled(folder, outcomes):
    assert dict(outcomes) == {"fails": {"error": "no good"}} | {
        name: {"threads": 1} for name in ("first", "dies", "last")
    }
    assert len(outcomes) == 4 and (folder / "dies").read_text() == "xx"


def test_neither_a_failure_nor_a_killed_worker_ends_the_others(tmp_path):
    check_troubled(tmp_path, list(run_tasks(troubled_tasks(tmp_path), 2, None)))
    assert (tmp_path / "first").read_text() == "x"


@pytest.fixture
def scheduler(tmp_path):
    """A real scheduler and two workers, all on loopback."""
    distributed = pytest.importorskip("distributed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    dask, local = [sys.executable, "-m", "dask"], ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    lines = [[*dask, "scheduler", "--host", address, *local]] + [
        [*dask, "worker", address, "--nthreads", "1", "--host", "127.0.0.1", *local]
    ] * 2
    processes = [
        subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.DEVNULL, start_new_session=True)
        for line in lines
    ]
    try:
        with distributed.Client(address, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
        yield address
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def test_dask_gives_the_same_result_and_survives_the_same_troubles(
    model, stand_in, reference, scheduler, tmp_path
):
    assert ws.recover(model, stand_in, scheduler=scheduler, **SMALL)["injections"] == reference["injections"]
    check_troubled(tmp_path, list(run_tasks(troubled_tasks(tmp_path), None, scheduler)))
