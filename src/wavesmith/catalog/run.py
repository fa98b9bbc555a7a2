"""One simulation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from wavesmith._util.arrays import BoolArray, ComplexArray, RealArray
from wavesmith.catalog.quantities import as_number
from wavesmith.waveform.landmarks.merger import Merger, locate_merger
from wavesmith.waveform.modes import Mode, Quantity, circularity, dominant_mode, power

_STILL_AUDIBLE = 0.01  # of the peak
_TIPPED = 0.05  # the power of (2,1) over that of (2,2), beyond what unequal masses give
_AFTER_JUNK_M = np.array([100.0, 300.0])
_CLEARLY_TURNING = 0.8

OrbitSense = Literal["anticlockwise", "clockwise"]
SignSource = Literal["stored", "declared", "measured", "marked", "neighbours"]

_BLOWN_UP = 1e6  # modes are r h / M or r M psi4, and so of order 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The stored modes of a simulation on one rising time axis, which keeps the file's own zero.

    With `units == "M"`, time is in M and modes are `r h / M` or `r M psi4`. With `"code"`, they are
    `r psi4` or `r h` in the simulation's own units. Gaps and values that are not finite are kept,
    for the audit to report.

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
    mirrored: bool = False  # whether the modes were conjugated, since their phase rose
    synthetic: bool = False
    path: Path | None = None
    radius: float | None = None  # in code units, like `radii`; infinite once extrapolated
    radii: tuple[float, ...] = ()
    at_radius: Callable[[float], "Run"] | None = None  # reads the same run at another of `radii`
    remarks: tuple[str, ...] = ()  # sentences on what was assumed or changed on reading
    retarded: bool = False  # whether the time is t - r already, though the run has a radius
    axes: RealArray | None = None  # x, y and z as rows, in the file's frame, where the modes were turned
    orbit_is_stated: bool = False  # whether the file or the user says which way the orbit turns
    sign: int = 1  # what the stored modes were multiplied by
    sign_source: SignSource = "stored"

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
    ) -> "Run":
        """A checked copy of `r h / M` or `r M psi4` at `times` in M, in the package's conventions.

        `orbit_sense` and `overall_sign` settle what is otherwise assumed or measured; see docs/formats.md.
        """
        from wavesmith.catalog.assembly import checked_run  # which imports this module

        arrays: tuple[Any, Any] = (times, modes)
        given = cls(name, *arrays, quantity, "M", parameters or {}, metadata or {}, synthetic=synthetic)
        return checked_run(given, orbit_sense, overall_sign)

    def __repr__(self) -> str:
        label = ", synthetic" if self.synthetic else ""
        return f"Run({self.name!r}, {self.quantity}, {len(self.modes)} modes{label})"

    @cached_property
    def powers(self) -> dict[Mode, float]:
        """Each mode's integral of its square over time."""
        steps = np.gradient(self.times).astype(complex)

        def integral(series: ComplexArray) -> float:
            return float(np.vdot(series, series * steps).real)

        with np.errstate(all="ignore"):
            return {
                mode: total if (total := integral(series)) < 1e190 else integral(finite_part(series))
                for mode, series in self.modes.items()
            }

    @property
    def code_units_per_time_unit(self) -> float:
        """What a radius is divided by to give the time that light takes to cross it."""
        return float(self.metadata.get("adm_mass", 1.0)) if self.units == "M" else 1.0

    @property
    def light_arrives(self) -> float | None:
        """When light from the start reaches the radius. None without one, or in retarded time."""
        if self.retarded or not self.radius or not np.isfinite(self.radius):
            return None
        return self.radius / self.code_units_per_time_unit

    @property
    def has_tilted_spins(self) -> bool:
        stated = {**self.metadata, **self.parameters}
        return any(
            abs(as_number(stated.get(f"chi{body}{axis}")) or 0) > 0.01 for body in "12" for axis in "xy"
        )

    @cached_property
    def dominant_mode(self) -> Mode:
        return dominant_mode(self.powers)

    def merger(self, mode: Mode | None = None) -> Merger:
        """Where the merger lies in `mode`, the dominant one by default."""
        return self._dominant_merger if mode is None or mode == self.dominant_mode else self._merger_in(mode)

    @cached_property
    def _dominant_merger(self) -> Merger:
        return self._merger_in(self.dominant_mode)

    def _merger_in(self, mode: Mode) -> Merger:
        return locate_merger(self.times, finite_part(self.modes[mode]), self.light_arrives)

    @property
    def rotation_sense(self) -> float:
        """+1 where the phase of (2,2) steadily rises, -1 where it falls, near 0 without rotation."""
        rotating = {mode: value for mode, value in self.powers.items() if mode[1] != 0}
        if max(rotating.values(), default=0.0) <= 1e-3 * max(self.powers.values()):
            return 0.0
        if abs(early := self._sense_before_precession()) > _CLEARLY_TURNING:
            return early
        mode = dominant_mode(rotating)
        merger = self.merger(mode)
        turning = merger.circularity
        if merger.time < 0.75 * self.times[0] + 0.25 * self.times[-1] and merger.final_level > _STILL_AUDIBLE:
            # In an inspiral that stops before its merger, the loudest part is the junk.
            later = np.linspace(self.times.mean(), self.times[-1], len(self.times))
            series = np.interp(later, self.times, finite_part(self.modes[mode]))
            turning = max(turning, circularity(series), key=abs)
        return float(np.sign(mode[1])) * turning

    def _sense_before_precession(self) -> float:
        """A precessing orbit may tip over before it merges, so its sense shows only just after the junk."""
        tipped = max(self.powers.get((2, m), 0.0) for m in (-1, 1))
        if (2, 2) not in self.modes or tipped <= _TIPPED * self.powers[2, 2]:
            return 0.0
        start = max(self.times[0], self.light_arrives or -np.inf)
        first, last = self.times.searchsorted(start + _AFTER_JUNK_M)
        if last - first < 10 or self.merger().time < start + _AFTER_JUNK_M[1]:
            return 0.0
        series = finite_part(self.modes[2, 2][first:last])
        return float(np.sign((series[1:] * series[:-1].conj()).imag).mean())

    def with_conjugate_modes(self, **changes: Any) -> "Run":
        """A copy with `changes`. It keeps the powers and the merger, which are slow to find again."""
        run = replace(self, modes={mode: series.conj() for mode, series in self.modes.items()}, **changes)
        merger = replace(self.merger(), circularity=-self.merger().circularity)
        vars(run).update(powers=self.powers, _dominant_merger=merger)
        return run


def finite_part(series: ComplexArray) -> ComplexArray:
    """With zeros for values that are not finite, or whose squares would not be."""
    with np.errstate(all="ignore"):
        return series if power(series) < 1e200 else np.where(np.abs(series) < 1e100, series, 0.0)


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
