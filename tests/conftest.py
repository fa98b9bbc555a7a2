import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import wavesmith as ws

if "PYTEST_XDIST_WORKER" in os.environ:  # the other workers have the other cores
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("MKL_NUM_THREADS", "1")  # which PyTorch follows; its idle threads spin

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real catalogs and events, which is not part of the repository."""
    folder = Path(os.environ.get("WAVESMITH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "catalogs").is_dir():
        reason = f"no real data at {folder}; set WAVESMITH_DATA"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def stand_in_folder(tmp_path_factory):
    return ws.write_stand_in(tmp_path_factory.mktemp("stand-in"))


@pytest.fixture(scope="session")
def stand_in(stand_in_folder):
    return ws.open_catalog(stand_in_folder)


@pytest.fixture(scope="session")
def command():
    """Runs `wavesmith ARGUMENTS` as a user would."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "wavesmith", *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def model_file(stand_in, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "stand-in.h5"
    ws.build(stand_in).save(path)
    return path


@pytest.fixture(scope="session")
def model(model_file):
    return ws.load_model(model_file)


@pytest.fixture(scope="session")
def sxs_model(data):
    return ws.build(data / "catalogs/sxs-nonspinning")


@pytest.fixture(scope="session")
def black_hole_model():
    """Five modes, odd m among them, over mass ratio and spin."""
    return ws.build(approximant="IMRPhenomTHM", mass_ratio=(1, 4), spin=(-0.4, 0.4), window=(-1200, 90))


@pytest.fixture(scope="session")
def gw190521(data):
    """The keywords of `ws.infer` for this event."""
    folder, names = data / "events/GW190521", ("H1", "L1", "V1")
    return {
        "time": 1242442967.4,
        "strain": {name: folder / f"{name}_strain.hdf5" for name in names},
        "psd": {name: folder / f"{name}_psd.dat" for name in names},
    }


@pytest.fixture(scope="session")
def gw150914(data):
    files = {
        name: data / f"events/GW150914/{name[0]}-{name}_LOSC_4_V2-1126259446-32.hdf5" for name in ("H1", "L1")
    }
    return {"time": 1126259462.4, "strain": files}


@pytest.fixture(scope="session")
def demo_folder(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "with space"
    finished = command("demo", "-o", folder)
    assert finished.returncode == 0 and "SYNTHETIC" in finished.stdout, finished.stderr
    return folder
