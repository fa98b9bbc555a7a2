"""Grids in mass, time and the model's parameters, as fine as a stated error needs and no finer."""

from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import IndexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.detector.network import Network
from wavesmith.likelihood.overlaps.interpolation import coefficients_at
from wavesmith.likelihood.overlaps.linear_form import LinearForm, Support
from wavesmith.waveform.modes import power
from wavesmith.waveform.splines import spline_coefficients

MOST_TABLE_BYTES = 4 * 2**30
_MOST_AXES = 4  # with more, the 4^d terms of a spline cost more than the waveform does


@dataclass(frozen=True)
class Region:
    """Total masses in solar masses, and arrival times at the reference detector from the trigger."""

    masses: tuple[float, float]
    times_s: tuple[float, float]


@dataclass(frozen=True)
class MassGrid:
    """Even steps in `M^-exponent` (in ln M for 0): a light inspiral changes fastest with its mass."""

    exponent: float
    start: float
    step: float
    count: int

    @classmethod
    def spanning(cls, masses: RealArray, rates: RealArray, turn_rad: float, margin: int = 0) -> MassGrid:
        """`rates` are radians for each unit of ln M at `masses`; no step turns by more than `turn_rad`."""
        grids = []
        for exponent in (0.0, 0.5, 1.0):
            start, end = _stretched(masses[[0, -1]], exponent)
            steps = max(int(np.ceil((end - start) * np.max(rates * masses**exponent) / turn_rad)), 3)
            step = (end - start) / steps
            if not exponent or end + 4 * margin * step < 0:  # the coordinate ends at 0, for an infinite mass
                grids.append(cls(exponent, start - margin * step, step, steps + 1 + 2 * margin))
        return min(grids, key=lambda grid: grid.count)

    def position(self, masses: RealArray) -> RealArray:
        return (_stretched(masses, self.exponent) - self.start) / self.step

    def mass_at(self, positions: RealArray) -> RealArray:
        stretched = self.start + self.step * positions
        return (-self.exponent * stretched) ** (-1 / self.exponent) if self.exponent else np.exp(stretched)

    @property
    def masses(self) -> RealArray:
        return self.mass_at(np.arange(self.count))


def _stretched(masses: RealArray, exponent: float) -> RealArray:
    return -(masses**-exponent) / exponent if exponent else np.log(masses)


def turning_rates(
    form: LinearForm, network: Network, masses: RealArray, order: int
) -> tuple[RealArray, RealArray]:
    """How fast a whitened signal turns with ln M (rad) and with time (rad/s), at each of `masses`.

    Each is the `order`-th root of the norm of the `order`-th derivative, for the fastest of a few examples.
    """
    step = 2e-3
    probes = form.examples[-4:].reshape(-1, form.size).T
    whitener = np.linalg.norm(network.whitener, axis=0)
    by_mass: list[float] = []
    by_time: list[float] = []
    for mass in masses:
        nearby = [
            form.at_mass(network.frequencies_hz, mass * np.exp(step * shift)) for shift in range(order + 1)
        ]
        bins = len(nearby[-1])
        signals = np.array([(basis[:bins] @ probes).T * whitener[:bins] for basis in nearby])
        changes = (
            np.diff(signals, order, axis=0)[0] / step**order,
            signals[0] * (2 * np.pi * network.frequencies_hz[:bins]) ** order,
        )
        norms = power(signals[0]).reshape(-1, 2).sum(axis=1) + 1e-300
        for rates, change in zip((by_mass, by_time), changes, strict=True):
            rates.append(np.max(power(change).reshape(-1, 2).sum(axis=1) / norms) ** (0.5 / order))
    return np.array(by_mass), np.array(by_time)


@dataclass(frozen=True, eq=False)
class CoefficientTable:
    """`LinearForm.coefficients` as a cubic spline over a box of parameters."""

    splines: RealArray  # node, Re or Im, basis vector
    counts: IndexArray  # of nodes along each parameter
    lower: RealArray
    steps: RealArray

    @classmethod
    def of(cls, form: LinearForm, support: Support, tolerance: float) -> CoefficientTable | None:
        """None where a table would have too many axes or nodes."""
        lower, upper = support.box
        if len(lower) > _MOST_AXES:
            return None
        anchors = support.spread(1 if len(lower) == 1 else 3)[:4]
        lines = [
            _converged_line(form, anchors, axis, lower[axis], upper[axis], tolerance)
            for axis in range(len(lower))
        ]
        counts = np.array([len(line) for line in lines], dtype=np.int64)
        if np.prod(counts, dtype=float) * form.size * 8 * 8 > MOST_TABLE_BYTES:
            return None
        if len(lower) == 1:
            table = lines[0][:, 0]
        else:
            axes = [np.linspace(*span) for span in zip(lower, upper, counts, strict=True)]
            nodes = (
                np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
                if axes
                else anchors
            )
            table = form.coefficients(nodes).reshape(*counts, 2, form.size)
        for axis in range(len(counts)):
            table = spline_coefficients(table, axis)
        splines = np.ascontiguousarray(table, np.float32).reshape(-1, 2, form.size)
        return cls(splines, counts + 2, lower, (upper - lower) / (counts - 1))

    def __call__(self, points: RealArray) -> RealArray:
        return coefficients_at(self.splines, self.counts, (points - self.lower) / self.steps)


class TablesTooLargeError(InputError):
    """They would pass `MOST_TABLE_BYTES`."""


def check_table_size(size_bytes: float, mend: str) -> None:
    if not size_bytes <= MOST_TABLE_BYTES:
        raise TablesTooLargeError(
            f"The likelihood's tables would need {size_bytes / 2**30:.3g} GiB, "
            f"over the limit of {MOST_TABLE_BYTES / 2**30:g}. {mend}"
        )


def _converged_line(
    form: LinearForm, anchors: RealArray, axis: int, lower: float, upper: float, tolerance: float
) -> RealArray:
    """Coefficients on lines along `axis` through `anchors`, (node, anchor, 2, basis), just finely enough."""

    def along(values: RealArray) -> RealArray:
        points = np.tile(anchors, (len(values), 1, 1))
        points[..., axis] = values[:, None]
        return form.coefficients(points.reshape(-1, anchors.shape[1])).reshape(
            len(values), len(anchors), 2, -1
        )

    line = along(np.linspace(lower, upper, 5))
    while len(line) < 1000:
        middles = along(np.linspace(lower, upper, 2 * len(line) - 1)[1::2])
        spline = spline_coefficients(line)
        guessed = (spline[:-3] + 23 * spline[1:-2] + 23 * spline[2:-1] + spline[3:]) / 48
        error = np.sqrt(((guessed - middles) ** 2).sum(axis=(2, 3)) / (middles**2).sum(axis=(2, 3))).max()
        line = np.insert(line, np.arange(1, len(line)), middles, axis=0)
        if error < 8 * tolerance:
            # The error falls as the fourth power of the step. With several axes, each node saved counts.
            count = max(int(np.ceil(len(middles) * (error / tolerance) ** 0.25)) + 1, 4)
            return line if anchors.shape[1] == 1 else along(np.linspace(lower, upper, count))
    return line
