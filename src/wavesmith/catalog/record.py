"""What a `Run` holds, and what is measured on it alone."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.catalog.quantities import IN_PLANE_SPINS, as_number, varies
from wavesmith.waveform.landmarks.merger import Merger, locate_merger
from wavesmith.waveform.modes import Mode, Quantity, circularity, dominant_mode, power

_STILL_AUDIBLE = 0.01  # of the peak
_TIPPED = 0.05  # the power of (2,1) over that of (2,2), beyond what unequal masses give
_AFTER_JUNK_M = np.array([100.0, 300.0])
_CLEARLY_TURNING = 0.8

OrbitSense = Literal["anticlockwise", "clockwise"]
SignSource = Literal["stored", "declared", "measured", "marked", "neighbours"]


@dataclass(frozen=True, eq=False, repr=False)
class RunRecord:
    name: str
    times: RealArray  # (time,)
    modes: Mapping[Mode, ComplexArray]  # each (time,)
    quantity: Quantity
    units: Literal["M", "code"] = "M"
    parameters: Mapping[str, float] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    mirrored: bool = False  # whether the modes were conjugated, since their phase rose
    synthetic: bool = False
    path: Path | None = None
    radius: float | None = None  # in code units, like `radii`; infinite once extrapolated
    radii: tuple[float, ...] = ()
    at_radius: Callable[[float], Any] | None = None  # reads the same run at another of `radii`
    remarks: tuple[str, ...] = ()  # sentences on what was assumed or changed on reading
    retarded: bool = False  # whether the time is t - r already, though the run has a radius
    axes: RealArray | None = None  # x, y and z as rows, in the file's frame, where the modes were turned
    orbit_is_stated: bool = False  # whether the file or the user says which way the orbit turns
    sign: int = 1  # what the stored modes were multiplied by
    sign_source: SignSource = "stored"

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
        return any(abs(as_number(stated.get(name)) or 0) > 0.01 for name in IN_PLANE_SPINS)

    @cached_property
    def dominant_mode(self) -> Mode:
        return dominant_mode(self.powers)

    def merger(self, mode: Mode | None = None) -> Merger:
        """Where the merger lies in `mode`, the dominant one by default."""
        mode = mode or self.dominant_mode
        if mode not in self._mergers:
            self._mergers[mode] = locate_merger(self.times, finite_part(self.modes[mode]), self.light_arrives)
        return self._mergers[mode]

    @cached_property
    def _mergers(self) -> dict[Mode, Merger]:
        return {}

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

    def with_conjugate_modes(self, **changes: Any) -> Self:
        """A copy with `changes`. It keeps the powers and the merger, which are slow to find again."""
        run = replace(self, modes={mode: series.conj() for mode, series in self.modes.items()}, **changes)
        merger = replace(self.merger(), circularity=-self.merger().circularity)
        vars(run).update(powers=self.powers, _mergers={self.dominant_mode: merger})
        return run


AnyRun = TypeVar("AnyRun", bound=RunRecord)


def finite_part(series: ComplexArray) -> ComplexArray:
    """With zeros for values that are not finite, or whose squares would not be."""
    with np.errstate(all="ignore"):
        return series if power(series) < 1e200 else np.where(np.abs(series) < 1e100, series, 0.0)


def varying_columns(runs: Iterable[RunRecord]) -> dict[str, RealArray]:
    """The parameters that every run has and that vary by more than numerical noise."""
    stated = [run.parameters for run in runs]
    shared = [name for name in stated[0] if all(name in each for each in stated)]
    columns = {name: np.array([each[name] for each in stated], dtype=float) for name in shared}
    return {name: values for name, values in columns.items() if varies(name, values)}
