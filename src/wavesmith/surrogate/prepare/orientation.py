"""Rotating each run about z, all modes together, so that the waveform varies smoothly between runs."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.spatial.distance import cdist

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.waveform.modes import Mode, power, rotated

Modes = Mapping[Mode, ComplexArray]  # one row for each run


def neighbour_pairs(unit_points: RealArray, root: int) -> Iterator[tuple[int, int]]:
    """(run, a near run that came earlier), outwards from `root` until every run is reached."""
    tree = minimum_spanning_tree(cdist(unit_points, unit_points) + 1e-6)
    order, parents = breadth_first_order(tree, root, directed=False)
    return ((int(run), int(parents[run])) for run in order[1:])


def inspiral_angles(times: RealArray, modes: Modes, dominant: Mode, unit_points: RealArray) -> RealArray:
    """The angles that zero the dominant mode's phase at the peak.

    That leaves a half turn open, which flips the odd-m modes. Each run takes the side of its neighbour.
    """
    near_peak = np.abs(times) < 8
    phases = np.unwrap(np.angle(modes[dominant][:, near_peak]))
    angles = -np.polynomial.polynomial.polyfit(times[near_peak], phases.T, 4)[0] / dominant[1]
    odd = [mode for mode in modes if mode[1] % 2]
    if not odd or dominant[1] % 2:
        return angles

    # Seen from the orbit, a mode hardly turns, so runs of different lengths can be compared.
    late = (times > -300) & (times < 10)
    turned = np.unwrap(np.angle(rotated(dominant, modes[dominant][:, late], angles)))
    at_peak = turned[:, [np.abs(times[late]).argmin()]]
    orbit = (turned - 2 * np.pi * np.round(at_peak / (2 * np.pi))) / dominant[1]
    # Spins can take (2,1) through zero, while the sign of (3,3) follows the mass difference alone.
    slow = {mode: rotated(mode, modes[mode][:, late], angles) * np.exp(-1j * mode[1] * orbit) for mode in odd}
    signature = np.hstack([rows * (1.0 if abs(m) == ell else 0.1) for (ell, m), rows in slow.items()])
    loudness = power(signature)
    heard = np.flatnonzero(loudness > 1e-6 * loudness.max())
    if not len(heard):
        return angles
    signs = np.ones(len(angles))
    root = int(loudness[heard].argmax())
    # A fixed rule for the first run, so that rebuilding without another run gives the same side.
    mean = signature[heard[root]].sum()
    signs[heard[root]] = np.copysign(1, mean.real if abs(mean.real) > abs(mean.imag) else mean.imag)
    for run, neighbour in (heard[list(pair)] for pair in neighbour_pairs(unit_points[heard], root)):
        signs[run] = np.copysign(1, signs[neighbour] * np.vdot(signature[neighbour], signature[run]).real)
    return angles + np.pi * (signs < 0)


def burst_angle_choices(modes: Modes, unit_points: RealArray) -> list[RealArray]:
    """Ways to orient runs that have no orbit to go by: as they are, by neighbours, and by their mean."""
    as_stored = np.zeros(len(unit_points))
    turning = {mode: rows for mode, rows in modes.items() if mode[1]}
    if not turning:
        return [as_stored]
    root = int(np.linalg.norm(unit_points - unit_points.mean(axis=0), axis=1).argmin())
    by_neighbours = as_stored.copy()
    for run, neighbour in neighbour_pairs(unit_points, root):
        target = {
            mode: rotated(mode, rows[neighbour], by_neighbours[neighbour]) for mode, rows in turning.items()
        }
        by_neighbours[run] = best_rotation({mode: rows[[run]] for mode, rows in turning.items()}, target)[0]
    mean = {mode: rotated(mode, rows, by_neighbours).mean(axis=0) for mode, rows in turning.items()}
    return [as_stored, by_neighbours, best_rotation(turning, mean)]


def best_rotation(modes: Modes, target: Modes) -> RealArray:
    """For each row of `modes`, the angle that brings it closest to `target`."""
    m = np.array([mode[1] for mode in modes])
    overlaps = np.stack([np.vecdot(target[mode], rows) for mode, rows in modes.items()], axis=-1)
    trials = np.linspace(-np.pi, np.pi, 128, endpoint=False)
    angles = trials[(overlaps @ np.exp(1j * np.outer(m, trials))).real.argmax(axis=1)]
    for _ in range(3):
        terms = overlaps * np.exp(1j * np.outer(angles, m))
        curvature = terms.real @ m**2
        angles = angles - terms.imag @ m / np.where(curvature > 0, curvature, np.inf)
    return angles
