"""The pages, in a real browser."""

import base64
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from generated import catalog_of, head_on

import wavesmith as ws
from wavesmith.report.numbers import latex_interval, latex_text, plain_interval
from wavesmith.report.page import new_figure

STORED = Path(__file__).parents[1] / "stored" / "format-1"
NAMES = ("<script>document.title='run'</script>", "a_b$c$\\bad")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync"
    )
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []

    def render(folder):
        profile = f"--user-data-dir={tmp_path_factory.mktemp('browser')}"
        line = [browser, *flags.split(), *as_root, profile, "--dump-dom", (folder / "report.html").as_uri()]
        return Page(subprocess.run(line, capture_output=True, text=True, check=True, timeout=120).stdout)

    return render


@pytest.fixture(scope="module")
def oddly_named():
    catalog = catalog_of(head_on, np.linspace(0.82, 0.92, 8))
    return replace(
        catalog,
        runs=tuple(replace(run, name=f"{NAMES[index % 2]}{index}") for index, run in enumerate(catalog)),
    )


@pytest.mark.parametrize(("kind", "figures"), [("infer", 5), ("compare", 6), ("recover", 2)])
def test_a_page_needs_no_network_and_keeps_names_as_text(rendered, oddly_named, kind, figures, tmp_path):
    if kind == "infer":
        ws.infer(
            replace(oddly_named, runs=oddly_named.runs[3:6]),
            like=STORED / "result",
            samples=300,
            output=tmp_path,
        )
    elif kind == "compare":
        ws.compare(oddly_named, keep=oddly_named.names, output=tmp_path)
    else:
        ws.recover(STORED / "auto.h5", oddly_named, injections=2, mass=(150, 400), output=tmp_path)
    page = rendered(tmp_path)
    assert "script" not in page.tags and page.tags.count("img") == figures
    assert all(link.startswith("data:") for link in page.links)
    pdfs = [
        base64.b64decode(link.split(",")[1]) for link in page.links if link.startswith("data:application/pdf")
    ]
    assert len(pdfs) == figures and all(pdf.startswith(b"%PDF") for pdf in pdfs)
    assert all(text in page.text for text in (*NAMES, "Synthetic.", r"\begin{tabular}", f"wavesmith {kind}"))
    assert not re.search(r"a_b\$", page.text.split(r"\begin{tabular}")[1].split(r"\end{tabular}")[0])


def test_histograms_are_right_once_gwpy_has_replaced_the_default_axes():
    import gwpy.plot  # noqa: F401

    counts = new_figure(3, 3).subplots().hist([[0.1, 0.2], [0.6, 0.7], [0.3, 0.8]], [0, 0.5, 1])[0]
    np.testing.assert_array_equal(counts, [[2, 0], [0, 2], [1, 1]])


def test_latex_keeps_text_as_text():
    assert latex_text("a_b$c <x> 5% \\") == r"a\_b\$c \textless{}x\textgreater{} 5\% \textbackslash{}"


def test_intervals_are_rounded_to_their_width():
    assert (
        latex_interval({"median": 8.734e-13, "lower": 8.05e-13, "upper": 9.263e-13})
        == r"$8.73^{+0.53}_{-0.68} \times 10^{-13}$"
    )
    assert plain_interval({"median": 549.3, "lower": 400.2, "upper": 789.1}) == "549 +240 -149"
    assert plain_interval({"median": 1.0, "lower": 1.0, "upper": 1.0}) == "1.0000 +0.0000 -0.0000"
