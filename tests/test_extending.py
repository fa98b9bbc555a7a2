"""The reader, the check and the encoder of docs/architecture.md, each added to a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wavesmith

PAGE = Path(__file__).parents[1] / "docs/architecture.md"
# Each list's file, the text before which the new entry goes, and that entry.
ENTRIES = [
    ("catalog/readers/__init__.py", '"mayawaves"]', '"columns.mycode", '),
    ("auditing/automatic.py", '"radii": ', '"height": check_height, '),
    ("auditing/automatic.py", "\nCHECKS", "\nfrom .against_physics.height import check_height"),
    ("surrogate/published/__init__.py", '"mlp")', '"fourier", '),
]
USE = """
import sys
import numpy as np
import wavesmith as ws

catalog = ws.open_catalog(sys.argv[1])
first = catalog[0]
np.savetxt("mycode_2_2.out", np.column_stack([first.times, first.modes[2, 2].real, first.modes[2, 2].imag]))
np.testing.assert_allclose(ws.open_run("mycode_2_2.out").modes[2, 2], first.modes[2, 2])

series = first.modes[2, 2] / abs(first.modes[2, 2]).max()
loud = ws.Run.from_arrays("loud", first.times, {(2, 2): series}, "psi4")
assert "too-loud" in [finding.kind for finding in ws.audit(loud)]

ws.build(catalog, "fourier", basis_size=60).save("model.h5")
model = ws.load_model("model.h5")
assert model.waveforms.describe((2, 2)) == "60 Fourier terms" and not model.too_poor
"""


@pytest.fixture
def extended(tmp_path):
    package = shutil.copytree(Path(wavesmith.__file__).parent, tmp_path / "wavesmith")
    for name, text in re.findall(
        r"```python\n# (\S+)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL
    ):
        (package / name).write_text(text, encoding="utf-8")
    for name, place, entry in ENTRIES:
        text = (package / name).read_text(encoding="utf-8")
        (package / name).write_text(text.replace(place, entry + place, 1), encoding="utf-8")
    return tmp_path


def test_the_examples_extend_the_package(extended, stand_in_folder):
    finished = subprocess.run(
        [sys.executable, "-c", USE, stand_in_folder],
        cwd=extended,
        env=os.environ | {"PYTHONPATH": str(extended)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert finished.returncode == 0, finished.stderr
