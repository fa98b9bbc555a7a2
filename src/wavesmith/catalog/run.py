"""One simulation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wavesmith.arrays import ComplexArray, RealArray
from wavesmith.waveform.merger import Merger, locate_merger
from wavesmith.waveform.modes import Mode, Quantity, dominant_mode, power


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The stored modes of a simulation on one rising time axis, which keeps the file's own zero.

    With `units == "M"`, time is in M and modes are `r h / M` or `r M psi4`. With `"code"`, they are
    `r psi4` in the simulation's own units. Values that are not finite are kept, for the audit to report.

    `metadata` holds what describes the run without being a parameter: `adm_mass`, `field_mass`,
    `remnant_mass`, `remnant_spin`, `resolution`, `relaxation_time`, and the table's other columns.
    """

    name: str
    times: RealArray
    modes: Mapping[Mode, ComplexArray]
    quantity: Quantity
    units: Literal["M", "code"] = "M"
    parameters: Mapping[str, float] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    mirrored: bool = False
    synthetic: bool = False
    path: Path | None = None
    radius: float | None = None  # in code units, like `radii`
    radii: tuple[float, ...] = ()
    at_radius: Callable[[float], "Run"] | None = None  # reads the same run at another of `radii`

    def __repr__(self) -> str:
        label = ", synthetic" if self.synthetic else ""
        return f"Run({self.name!r}, {self.quantity}, {len(self.modes)} modes{label})"

    @cached_property
    def powers(self) -> dict[Mode, float]:
        """Each mode's integral of its square over time."""
        weight = np.sqrt(np.gradient(self.times))
        return {mode: float(power(np.nan_to_num(series) * weight)) for mode, series in self.modes.items()}

    @property
    def dominant_mode(self) -> Mode:
        return dominant_mode(self.powers)

    def merger(self, mode: Mode | None = None) -> Merger:
        """Where the merger lies in `mode`, the dominant one by default."""
        light_arrives = None
        if self.radius is not None and np.isfinite(self.radius):
            light_arrives = self.radius / (self.metadata.get("adm_mass", 1.0) if self.units == "M" else 1.0)
        return locate_merger(self.times, self.modes[mode or self.dominant_mode], light_arrives)

    @property
    def rotation_sense(self) -> float:
        """+1 where the phase of (2,2) steadily rises, -1 where it falls, near 0 without rotation."""
        rotating = {mode: value for mode, value in self.powers.items() if mode[1] != 0}
        if max(rotating.values(), default=0.0) <= 1e-3 * max(self.powers.values()):
            return 0.0
        mode = dominant_mode(rotating)
        return float(np.sign(mode[1])) * self.merger(mode).circularity

    def mirror_image(self) -> "Run":
        """The run reflected in the x-z plane, which conjugates every mode."""
        modes = {mode: np.conj(series) for mode, series in self.modes.items()}
        return replace(self, modes=modes, mirrored=not self.mirrored)
