"""Rendering a template, with its figures embedded, into one file that needs no network."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from wavesmith import __version__
from wavesmith.storage import check_replaceable, write_texts

REPORT_NAME = "report.html"
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#8a8a8a"  # colour-blind safe


def new_figure(width_in: float, height_in: float) -> Figure:
    """A figure outside pyplot, so that no window opens and the user's backend is left alone."""
    return Figure(figsize=(width_in, height_in), layout="constrained")


def plain(text: str) -> str:
    """Users' text for a plot, where a dollar sign would start a formula."""
    return text.replace("$", r"\$")


def embedded(figure: Figure, synthetic: bool) -> str:
    """The figure as a data URL. A synthetic one says so itself, since figures get copied out of pages."""
    if synthetic:
        figure.text(0.995, 0.995, "synthetic", ha="right", va="top", color=RED, fontweight="bold")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode("ascii")


def write_page(folder: Path, template: str, *, title: str, synthetic: bool, **content: Any) -> Path:
    templates = Environment(
        loader=PackageLoader("wavesmith.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template(template).render(
        title=title, synthetic=synthetic, version=__version__, **content
    )
    check_replaceable(folder / REPORT_NAME)
    write_texts({folder / REPORT_NAME: page})
    return folder / REPORT_NAME
