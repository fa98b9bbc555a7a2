import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import wavesmith as ws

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
