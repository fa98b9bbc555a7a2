"""The terminal description of a model."""

from pathlib import Path

import numpy as np

from wavesmith.cli.terminal import print_remarks, print_table
from wavesmith.surrogate.model import Model
from wavesmith.waveform.modes import label


def print_model(model: Model, path: Path) -> None:
    made, held_out = model.provenance, model.held_out
    origin = made["catalog"] or made["options"]["approximant"] or "arrays"
    start, end = model.times[[0, -1]]
    print(f"Model {path}")
    rows = [
        ("method", f"{model.method}, in {model.quantity}"),
        ("runs", f"{len(made['runs'])}, from {origin}"),
        *((name, f"{lower:g} to {upper:g}") for name, (lower, upper) in model.parameters.items()),
        ("window", f"{start:g} to {end:g} M around the peak of {label(model.dominant_mode)}"),
        ("trusted above", f"M f = {model.lowest_trusted_mf:.3g}"),
    ]
    if made["radii"]:
        spread = made["radius_spread"]
        between = "" if spread is None else f"; the amplitude spreads by {spread:.1%} between radii"
        rows.append(("radius", ", ".join(made["radii"]) + between))
    if made["mirrored_runs"]:
        rows.append(("conjugated runs", str(len(made["mirrored_runs"]))))
    print_table([*rows, ("built", f"{made['built_utc']} by wavesmith {made['wavesmith_version']}")])

    tested, interior = len(set(held_out.names)), len(set(np.array(held_out.names)[~held_out.extrapolated]))
    medians = f"of the {interior} inside the others' range" if interior else "of all, each on the edge"
    which = f". Medians are {medians}; the worst is of all" if held_out.extrapolated.any() else ""
    print(f"Cross-validated on {tested} runs{which}:")
    table: list[tuple[str, ...]] = [
        ("mode", "median mismatch", "worst", "median amplitude error", "worst", "form")
    ]
    for mode in model.fitted_modes:
        figures = np.transpose([held_out.medians(mode), held_out.worst(mode)]).ravel()
        cells = ["-" if np.isnan(value) else f"{value:.1e}" for value in figures]
        table.append((label(mode), *cells, model.waveforms.describe(mode)))
    print_table(table)
    quality = held_out.caveats(model.dominant_mode)
    print_remarks([*quality, *model.remarks, *made.get("caveats", ())], model.synthetic)
