"""The terminal description of a model."""

from pathlib import Path

import numpy as np

from wavesmith.cli.terminal import print_remarks, print_table
from wavesmith.surrogate.model import Model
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
        rows.append(("mirrored runs", str(len(made["mirrored_runs"]))))
    print_table([*rows, ("built", f"{made['built_utc']} by wavesmith {made['wavesmith_version']}")])

    interior = len(set(np.array(held_out.names)[~held_out.extrapolated]))
    which = f"{interior} interior runs" if interior else f"{len(held_out.names)} runs, all extrapolated"
    print(f"Cross-validated mismatch, on {which}:")
    table = [("mode", "median", "worst", "form")]
    for mode in model.fitted_modes:
        values = held_out.judged(mode)
        figures = [f"{each(values):.1e}" if len(values) else "-" for each in (np.median, np.max)]
        table.append((label(mode), figures[0], figures[1], model.waveforms.describe(mode)))
    print_table(table)
    print_remarks(model.remarks, model.synthetic)
