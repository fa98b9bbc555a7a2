"""Terminal descriptions of runs and catalogs."""

import math
from collections import Counter

from wavesmith._util.errors import InputError
from wavesmith.catalog.collection import Catalog, abridged
from wavesmith.catalog.parameters import choose_parameters, varying_columns
from wavesmith.catalog.radius import listed, radius_spread
from wavesmith.catalog.run import Run
from wavesmith.cli.terminal import print_remarks, print_table
from wavesmith.waveform.modes import label, labels

_CODE_UNITS = "code units: give adm_mass before building"
_SIGNS = {
    "stored": "as stored",
    "declared": "as declared",
    "measured": "LAL's, by the phases",
    "marked": "LAL's, by the file's mark",
    "neighbours": "that of the neighbours",
}


def print_run(run: Run) -> None:
    print(f"Run {run.name}")
    rows = [
        ("quantity", run.quantity),
        ("units", "M" if run.units == "M" else _CODE_UNITS),
        ("times", f"{run.times[0]:g} to {run.times[-1]:g}, {len(run.times)} samples"),
        ("modes", labels(run.modes)),
        ("dominant mode", f"{label(run.dominant_mode)}, loudest near t = {run.merger().time:.0f}"),
        ("overall sign", _SIGNS[run.sign_source]),
        *_radius_rows(run),
        *(
            (name, f"{value:.7g}" if isinstance(value, float) else str(value))
            for name, value in {**run.parameters, **run.metadata}.items()
        ),
    ]
    print_table(rows)
    print_remarks(run.remarks, run.synthetic)


def print_catalog(catalog: Catalog) -> None:
    print(f"Catalog {catalog.title}")
    unscaled = [run.name for run in catalog if run.units == "code"]
    signs = Counter(run.sign_source for run in catalog)
    rows = [
        ("runs", f"{len(catalog)}: {abridged(catalog.names)}"),
        ("quantity", ", ".join(sorted({run.quantity for run in catalog}))),
        ("units", f"{_CODE_UNITS} ({abridged(unscaled)})" if unscaled else "M"),
        ("shared modes", labels(catalog.shared_modes) or "none"),
        ("overall sign", "; ".join(f"{_SIGNS[source]} ({count})" for source, count in signs.items())),
        *_radius_rows(catalog[len(catalog) // 2]),
        *(
            (name, f"{values.min():g} to {values.max():g}")
            for name, values in varying_columns(catalog).items()
        ),
    ]
    print_table(rows)
    try:
        choose_parameters(catalog)
    except InputError as doubt:
        print(f"Before building: {doubt}")
    print_remarks(catalog.remarks, catalog.synthetic)


def _radius_rows(run: Run) -> list[tuple[str, str]]:
    if run.radius is None:
        return []
    chosen = "extrapolated to infinity" if math.isinf(run.radius) else f"{run.radius:g}"
    rows = [("radius", f"{chosen}, of {listed(run.radii)}" if len(run.radii) > 1 else chosen)]
    if (spread := radius_spread(run)) is not None:
        rows.append(("spread between radii", f"{spread:.1%} of the amplitude, in {run.name}"))
    return rows
