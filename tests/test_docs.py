"""The manual's examples, run in order inside the demo's folder."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = (
    "README.md",
    "docs/guide.md",
    "docs/surrogates.md",
    "docs/inference.md",
    "docs/black-holes.md",
    "docs/weighing.md",
    "docs/interop.md",
)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, demo_folder, command, tmp_path):
    if "interop" in page:
        pytest.importorskip("pycbc")
    folder = shutil.copytree(demo_folder, tmp_path / "demo")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    for language, text in blocks:
        if language == "python":
            runs = [
                subprocess.run(
                    [sys.executable, "-c", text], cwd=folder, capture_output=True, text=True, check=False
                )
            ]
        else:
            runs = [
                command(*shlex.split(line)[1:], *["--samples=100"] * (" weigh " in line), cwd=folder)
                for line in text.splitlines()
                if line.startswith("wavesmith ")
            ]
        assert not [run.stderr for run in runs if run.returncode]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
