"""Nothing is lost: not to a full disk, a kill, Ctrl-C, or a mistyped output path."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wavesmith as ws
from wavesmith._util.storage import atomic_write, write_files, write_json

STORED = Path(__file__).parent / "stored" / "format-1"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.fixture(params=["model", "result"])
def earlier(request, tmp_path):
    """A folder with earlier work, and Python that saves something else over it."""
    if request.param == "model":
        shutil.copy(STORED / "svd.h5", tmp_path / "model.h5")
        return (
            tmp_path,
            f"new = ws.load_model({str(STORED / 'auto.h5')!r}); target = {str(tmp_path / 'model.h5')!r}",
        )
    shutil.copytree(STORED / "result", tmp_path, dirs_exist_ok=True)
    return tmp_path, f"target = {str(tmp_path)!r}; new = ws.load_result(target); new.posterior['omega'] += 1"


@pytest.mark.parametrize(
    ("mishap", "status"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))", 1),
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL),
        ("os.fsync = lambda _: signal.default_int_handler(signal.SIGINT, None)", -signal.SIGINT),
    ],
)
def test_a_failed_write_leaves_the_earlier_files_whole(earlier, mishap, status):
    folder, prepare = earlier
    before = contents(folder)
    program = f"import os, resource, signal, wavesmith as ws\n{prepare}\n{mishap}\nnew.save(target)"
    finished = subprocess.run(
        [sys.executable, "-B", "-c", program], capture_output=True, text=True, check=False
    )
    assert finished.returncode == status and contents(folder) == before
    assert status != 1 or "cannot be written" in finished.stderr
    assert status == -signal.SIGKILL or not list(folder.glob(".*"))


def killed_before_replacing(name, program):
    """Runs `program` up to the moment at which a file of this name would take its place."""
    trap = (
        "import os, sys, wavesmith as ws\n"
        "sys.addaudithook(lambda event, given: event == 'os.rename' and "
        f"os.path.basename(given[1]) == {name!r} and os.kill(os.getpid(), 9))\n"
    )
    assert subprocess.run([sys.executable, "-c", trap + program], check=False).returncode == -signal.SIGKILL


@pytest.mark.parametrize("name", ["posterior.csv", "summary.json"])
def test_a_first_result_that_was_killed_is_saved_again(tmp_path, name):
    killed_before_replacing(name, f"ws.load_result({str(STORED / 'result')!r}).save({str(tmp_path)!r})")
    result, data = ws.load_result(STORED / "result"), (tmp_path / "data.npz").read_bytes()
    (tmp_path / "data.npz").write_text("mine")
    with pytest.raises(ws.InputError, match="wavesmith did not write it"):
        result.save(tmp_path)
    (tmp_path / "data.npz").write_bytes(data)
    result.posterior["omega"] += 0.01
    result.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.npz", "posterior.csv", "summary.json"]


@pytest.mark.parametrize("name", ["summary.json", "audit.json"])
def test_new_numbers_never_stand_beside_the_old_page(tmp_path, name):
    write_json(tmp_path / name, 1, {})
    (tmp_path / "report.html").write_text('<meta name="generator" content="wavesmith 0.1">')
    path = f"pathlib.Path({str(tmp_path / name)!r})"
    killed_before_replacing(
        name, f"import pathlib, wavesmith._util.storage as s; s.write_json({path}, 2, {{}})"
    )
    assert list(contents(tmp_path)) == [name]


def test_a_demo_that_was_killed_is_taken_up_again(tmp_path):
    demo = f"from wavesmith.commands.demo import Path, run_demo; run_demo(Path({str(tmp_path)!r}))"
    for name in ("SYNTHETIC.txt", "catalog.csv", "audit.json"):  # each run must get further than the last
        killed_before_replacing(name, demo)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["SYNTHETIC.txt", "audit", "catalog"]


def test_a_live_writers_scratch_file_is_left_alone(tmp_path):
    with atomic_write(tmp_path / "file") as scratch:
        scratch.write_text("last")
        write_files({tmp_path / "file": b"first"})
    assert contents(tmp_path) == {"file": b"last"}


def test_compiling_needs_no_writable_folder(tmp_path):
    """Files stand where the folders would be, which stops even root."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loop.py").write_text(
        "from wavesmith._util.compiling import compiled\n"
        "@compiled\ndef twice(x): return 2 * x\nprint(twice(21))"
    )
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "__pycache__/x"))
    assert (
        subprocess.check_output([sys.executable, tmp_path / "loop.py"], env=os.environ | nowhere) == b"42\n"
    )


def test_a_result_that_is_half_replaced_does_not_look_finished(tmp_path):
    shutil.copytree(STORED / "result", tmp_path, dirs_exist_ok=True)
    with (tmp_path / "posterior.csv").open("ab") as file:
        file.truncate(os.stat(file.fileno()).st_size // 2)  # noqa: PTH116
    with pytest.raises(ws.InputError, match="unfinished or was edited"):
        ws.load_result(tmp_path)


def test_a_result_comes_back_whole(tmp_path):
    result = ws.load_result(STORED / "result")
    result.save(tmp_path)
    again = ws.load_result(tmp_path)
    assert again.summary == result.summary and np.array_equal(again.network.strain, result.network.strain)
    assert all(np.array_equal(again.posterior[name], values) for name, values in result.posterior.items())


@pytest.mark.parametrize("name", ["summary.json", "posterior.csv", "data.npz", "report.html"])
def test_a_users_file_is_never_replaced(name, model, tmp_path):
    (tmp_path / name).write_text("mine")
    for save in (
        lambda: ws.load_result(STORED / "result").save(tmp_path),
        lambda: model.save(tmp_path / name),
    ):
        with pytest.raises(ws.InputError, match="wavesmith did not write it"):
            save()
    assert contents(tmp_path) == {name: b"mine"}


def test_one_kind_of_output_does_not_replace_another(model, stand_in, tmp_path):
    ws.load_result(STORED / "result").save(tmp_path)
    before = contents(tmp_path)
    for write in (
        lambda: model.save(tmp_path / "summary.json"),
        lambda: ws.compare(stand_in, output=tmp_path),
        lambda: ws.recover(model, stand_in, output=tmp_path),
    ):
        with pytest.raises(ws.InputError, match="Choose another"):
            write()
    assert contents(tmp_path) == before


def test_an_audits_page_is_not_replaced_by_a_result(stand_in, tmp_path):
    from wavesmith.report.audit import write_audit

    write_audit(ws.audit(stand_in), tmp_path)
    with pytest.raises(ws.InputError, match="another kind of report"):
        ws.load_result(STORED / "result").save(tmp_path)
