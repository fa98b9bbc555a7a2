"""One simulation. Its fields are in `record`, on which the conventions act."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wavesmith._util.arrays import BoolArray, ComplexArray
from wavesmith.catalog.conventions.assembly import checked_run
from wavesmith.catalog.record import OrbitSense, RunRecord
from wavesmith.catalog.record import finite_part as finite_part
from wavesmith.waveform.modes import Mode, Quantity

_BLOWN_UP = 1e6  # modes are r h / M or r M psi4, and so of order 0.1


class Run(RunRecord):
    """The stored modes of a simulation on one rising time axis, which keeps the file's own zero.

    With `units == "M"`, time is in M and modes are `r h / M` or `r M psi4`. With `"code"`, they are
    `r psi4` or `r h` in the simulation's own units. Gaps and values that are not finite are kept,
    for the audit to report.

    `metadata` holds what describes the run without being a parameter: `adm_mass`, `field_mass`,
    `remnant_mass`, `remnant_spin`, `resolution`, `relaxation_time`, and the table's other columns.
    """

    at_radius: Callable[[float], Run] | None

    @classmethod
    def from_arrays(
        cls,
        name: str,
        times: ArrayLike,
        modes: Mapping[Mode, ArrayLike],
        quantity: Quantity,
        parameters: Mapping[str, float] | None = None,
        metadata: Mapping[str, Any] | None = None,
        synthetic: bool = False,
        orbit_sense: OrbitSense | None = None,
        overall_sign: int | None = None,
    ) -> Run:
        """A checked copy of `r h / M` or `r M psi4` at `times` in M, in the package's conventions.

        `orbit_sense` and `overall_sign` settle what is otherwise assumed or measured; see docs/formats.md.
        """
        arrays: tuple[Any, Any] = (times, modes)
        given = cls(name, *arrays, quantity, "M", parameters or {}, metadata or {}, synthetic=synthetic)
        return checked_run(given, orbit_sense, overall_sign)


def is_number(series: ComplexArray) -> BoolArray:
    """False for NaN and infinity, and for values that have blown up on the way there."""
    return np.abs(series) < _BLOWN_UP


def bridged(run: Run) -> Run:
    """The run with straight lines across its values that are not numbers."""
    mended = {}
    for mode, series in run.modes.items():
        good = is_number(series)
        if not good.all():
            mended[mode] = np.interp(run.times, run.times[good], series[good]) if good.any() else 0j * good
    return replace(run, modes={**run.modes, **mended}) if mended else run
