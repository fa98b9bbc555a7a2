"""What a catalog's own runs cannot say about their parameters, which take only a few values."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.inference.diagnostics.remarks import advice_at_end_of_runs

_FEWEST_VALUES = 3  # inside an interval that means anything


def unresolved_by_runs(
    columns: Mapping[str, RealArray], sampled: Mapping[str, RealArray], skipped: Collection[str]
) -> dict[str, dict[str, Any]]:
    """The columns whose 90% interval holds too few runs: their values in it, and the widest step there.

    The step is None for a column that all runs share.
    """
    unresolved = {}
    for name in (name for name in columns if name not in skipped):
        values = np.unique(columns[name])
        first, last = np.searchsorted(values, np.quantile(sampled[name], [0.05, 0.95], method="nearest"))
        if last - first + 1 < _FEWEST_VALUES:
            steps = np.diff(values[max(first - 1, 0) : last + 2])
            unresolved[name] = {
                "values": values[first : last + 1].tolist(),
                "spacing": float(steps.max()) if len(steps) else None,
            }
    return unresolved


def unresolved_remarks(
    unresolved: Mapping[str, Mapping[str, Any]], parameters: Sequence[str]
) -> Iterator[str]:
    for name in parameters:
        if name in unresolved and unresolved[name]["spacing"]:
            yield (
                f"The runs cannot resolve {name}: they are {unresolved[name]['spacing']:.2g} apart where the "
                "posterior lies, so the other intervals may be too narrow. A model fills the steps."
            )


def catalog_edge_remarks(
    parameters: Sequence[str], columns: Mapping[str, RealArray], prior: RealArray, posterior: RealArray
) -> Iterator[str]:
    """`prior` and `posterior` are the runs' weights."""
    for name in parameters:
        for side, edge in (("lowest", columns[name].min()), ("highest", columns[name].max())):
            there = columns[name] == edge
            if posterior[there].sum() > max(0.1, 2 * prior[there].sum()):
                yield (
                    f"The posterior of {name} leans on the runs' {side} value, {edge:.12g}. "
                    + advice_at_end_of_runs(name, edge)
                )
