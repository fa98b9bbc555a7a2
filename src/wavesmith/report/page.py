"""Rendering a template, with its figures embedded, into one file that needs no network."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from wavesmith import __version__
from wavesmith._util.storage import REPORT_NAME, check_replaceable, write_files

BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#8a8a8a"  # colour-blind safe


class _PlainFigure(Figure):
    """Importing GWpy replaces the default axes everywhere, with ones whose histograms read data otherwise."""

    def add_subplot(self, *position: Any, **options: Any) -> Any:
        own: dict[str, Any] = {} if "projection" in options else {"axes_class": Axes}
        return super().add_subplot(*position, **options | own)


def new_figure(width_in: float, height_in: float, arranged: bool = True) -> Figure:
    """A figure outside pyplot, so that no window opens and the user's backend is left alone."""
    return _PlainFigure(figsize=(width_in, height_in), layout="constrained" if arranged else None)


def legend_above(figure: Figure, columns: int) -> None:
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=columns, frameon=False)


def literal(text: str) -> str:
    """Users' text for a plot, where a dollar sign would start a formula."""
    return text.replace("$", r"\$")


@dataclass(frozen=True)
class Picture:
    """A figure as data URLs: one to show, and one to save."""

    png: str
    pdf: str | None = None


def mark(figure: Figure, synthetic: bool) -> None:
    """A synthetic figure says so itself, since figures get copied out of pages."""
    if synthetic:
        if isinstance(layout := figure.get_layout_engine(), ConstrainedLayoutEngine):
            strip = 0.2 / figure.get_figheight()
            layout.set(rect=(0, strip, 1, 1 - strip))
        figure.text(0.998, 0.002, "synthetic", ha="right", va="bottom", color=RED, fontweight="bold")


def embedded(figure: Figure, synthetic: bool, with_pdf: bool = True) -> Picture:
    mark(figure, synthetic)
    urls = []
    for media_type in ("image/png", "application/pdf")[: 1 + with_pdf]:
        content = io.BytesIO()
        figure.savefig(content, format=media_type[-3:], dpi=110)
        figure.set_layout_engine(None)  # the layout is settled, and finding it again is slow
        urls.append(f"data:{media_type};base64,{base64.b64encode(content.getvalue()).decode('ascii')}")
    return Picture(*urls)


def write_page(folder: Path, template: str, *, title: str, synthetic: bool, **content: Any) -> Path:
    templates = Environment(
        loader=PackageLoader("wavesmith.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.globals["version"] = __version__
    page = templates.get_template(template).render(content, title=title, synthetic=synthetic)
    check_replaceable(folder / REPORT_NAME)
    write_files({folder / REPORT_NAME: page.lstrip().encode()})
    return folder / REPORT_NAME
