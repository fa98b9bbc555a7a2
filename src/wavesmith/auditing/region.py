"""Limiting a search to part of the parameter space."""

from collections.abc import Mapping

from wavesmith._util.errors import InputError
from wavesmith.auditing.measures.binaries import spin_summary
from wavesmith.catalog.collection import Catalog


def runs_within(catalog: Catalog, ranges: Mapping[str, tuple[float, float]]) -> set[str]:
    """The names of the runs inside every range. `chi_eff` and `chi_p` are derived from spin vectors."""
    values = {run.name: {**spin_summary(run), **run.parameters} for run in catalog}
    known = sorted({name for each in values.values() for name in each})
    inside = set(values)
    for name, (lowest, highest) in ranges.items():
        if name not in known:
            raise InputError(
                f"{catalog.title}: has no parameter {name!r}. Choose from: {', '.join(known) or 'none'}."
            )
        inside = {run for run in inside if lowest <= values[run].get(name, float("nan")) <= highest}
        if not inside:
            raise InputError(
                f"{catalog.title}: no run has {name} from {lowest:g} to {highest:g}. Widen the range."
            )
    return inside
