"""The terminal description of a model."""

from pathlib import Path

import numpy as np

from wavesmith.cli.terminal import print_remarks, print_table
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.quality import quality_caveats
from wavesmith.waveform.modes import label


def print_model(model: Model, path: Path) -> None:
    made, held_out = model.provenance, model.held_out
    print(f"Model {path}")
    rows = [
        ("method", f"{model.method}, in {model.quantity}"),
        (
            "runs",
            f"{len(made['runs'])}, from {made['catalog'] or made['options']['approximant'] or 'arrays'}",
        ),
        *((name, f"{lower:g} to {upper:g}") for name, (lower, upper) in model.parameters.items()),
        (
            "window",
            f"{model.times[0]:g} to {model.times[-1]:g} M around the peak of {label(model.dominant_mode)}",
        ),
        ("trusted above", f"M f = {model.lowest_trusted_mf:.3g}"),
    ]
    if made["radii"]:
        spread = (
            ""
            if made["radius_spread"] is None
            else f"; the amplitude spreads by {made['radius_spread']:.1%} between radii"
        )
        rows.append(("radius", ", ".join(made["radii"]) + spread))
    if made["mirrored_runs"]:
        rows.append(("conjugated runs", str(len(made["mirrored_runs"]))))
    print_table([*rows, ("built", f"{made['built_utc']} by wavesmith {made['wavesmith_version']}")])

    tested, interior = len(set(held_out.names)), len(set(np.array(held_out.names)[~held_out.extrapolated]))
    medians = f"of the {interior} inside the others' range" if interior else "of all, each on the edge"
    print(f"Cross-validated on {tested} runs. Medians are {medians}; the worst is of all:")
    table: list[tuple[str, ...]] = [
        ("mode", "median mismatch", "worst", "median amplitude error", "worst", "form")
    ]
    for mode in model.fitted_modes:
        figures = np.transpose([held_out.medians(mode), held_out.worst(mode)]).ravel()
        cells = ["-" if np.isnan(value) else f"{value:.1e}" for value in figures]
        table.append((label(mode), *cells, model.waveforms.describe(mode)))
    print_table(table)
    quality = quality_caveats(held_out, model.dominant_mode)
    print_remarks([*quality, *model.remarks, *made.get("caveats", ())], model.synthetic)
