"""Exact interpolation: cubic splines in one parameter, and the radial basis r^3 plus a plane in several."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from wavesmith._util.arrays import RealArray
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.interpolants import Interpolant, KernelSum, PiecewiseCubic, RadialKernel


def interpolate(space: ParameterSpace, points: RealArray, values: RealArray) -> Interpolant:
    """Passes through `values`, (run, column), at `points`, (run, parameter)."""
    if points.shape[1] > 1:
        return _cubic_radial_basis(space, points, values)
    x, period = points[:, 0], space.periods.get(space.names[0], 0.0)
    x, order = np.unique(x % period if period else x, return_index=True)
    if period:
        x, order = np.append(x, x[0] + period), np.append(order, order[0])
    spline = CubicSpline(x, values[order], bc_type="periodic" if period else "not-a-knot")
    return PiecewiseCubic(spline.x, spline.c, period)


def unit_kernel(
    space: ParameterSpace, shape: str, coordinates: tuple[str, ...] | None = None
) -> RadialKernel:
    """A kernel in whose coordinates each range is 1 wide."""
    periods = tuple(space.periods.get(name, 0.0) for name in space.names)
    features = np.eye(sum(2 if period else 1 for period in periods))
    kernel = RadialKernel(shape, coordinates or ("linear",) * len(periods), periods, features)
    across = space.from_unit(np.linspace(0, 1, 5)[:, None])
    return replace(kernel, metric=np.diag(1 / np.ptp(kernel.placed(across), axis=0)))


def _cubic_radial_basis(space: ParameterSpace, points: RealArray, values: RealArray) -> KernelSum:
    kernel = unit_kernel(space, "cubic")
    trend = np.column_stack([np.ones(len(points)), kernel.placed(points)])
    system = np.block([[kernel(points, points), trend], [trend.T, np.zeros((trend.shape[1],) * 2)]])
    solution = np.linalg.lstsq(system, np.pad(values, ((0, trend.shape[1]), (0, 0))))[0]
    weights, offset, slope = np.split(solution, [len(points), len(points) + 1])
    return KernelSum((kernel,), points, weights[None], offset[0], slope)
