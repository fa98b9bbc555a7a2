"""What a run's neighbours in parameter space show too. A feature that several of them share is physics."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray
from wavesmith.auditing import thresholds as limits


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """For each run, its nearest peers. Where no parameter varies, all are as near."""

    nearest: IndexArray  # (run, neighbour)
    peers: BoolArray
    points: RealArray  # (run, parameter), each from 0 to 1

    @classmethod
    def among(cls, points: RealArray, peers: BoolArray) -> Neighbourhood:
        count = min(2 * points.shape[1] + 2, limits.MOST_NEIGHBOURS, int(peers.sum()) - 1)
        if count < limits.FEWEST_SHARING or not points.shape[1]:
            return cls(np.empty((len(points), 0), int), peers, points)
        return cls(nearest_others(points, peers, count), peers, points)

    def shared(self, sizes: RealArray) -> RealArray:
        """How large a feature is in at least two of each run's neighbours; one could be faulty itself."""
        if not self.nearest.shape[1]:
            return np.zeros_like(sizes)
        return np.sort(np.nan_to_num(sizes)[self.nearest], axis=1)[:, -limits.FEWEST_SHARING]

    def is_common(self, scores: RealArray) -> bool:
        """Whether several peers fail a check, and those that come near it are many or lie together."""
        near = (scores > limits.NEAR_MISS) & self.peers
        if (scores[self.peers] >= 1).sum() <= limits.FEWEST_SHARING:
            return False
        many = near.sum() > limits.COMMON_AMONG * self.peers.sum()
        return bool(many or self._togetherness(near) >= limits.CLUSTERED_ABOVE)

    def scatters(self, carriers: BoolArray) -> bool:
        """Whether several carry it, and yet they lie together hardly more than chance would have them."""
        several = carriers.sum() >= limits.FEWEST_SHARING
        return several and self._togetherness(carriers) < limits.SCATTERED_BELOW

    def _togetherness(self, carriers: BoolArray) -> float:
        """How many of the carriers' neighbours are carriers: 0 at random, 1 at the most that could be.

        Where one parameter makes a feature, its carriers lie together in that one, and far apart in the rest.
        """
        if not self.nearest.shape[1]:
            return 0.0
        count = min(limits.NEIGHBOURS_ALONG_AXIS, self.nearest.shape[1])
        along_axes = [nearest_others(values[:, None], self.peers, count) for values in self.points.T]
        random, found = (carriers.sum() - 1) / max(self.peers.sum() - 1, 1), []
        for nearest in (self.nearest, *along_axes):
            most = min((carriers.sum() - 1) / nearest.shape[1], 1.0)
            found.append((carriers[nearest[carriers]].mean() - random) / max(most - random, 1e-9))
        return float(max(found))


def in_unit_range(points: RealArray) -> RealArray:
    """(run, parameter), with each parameter from 0 to 1, so that distances weigh them alike."""
    return (points - points.min(axis=0)) / np.ptp(points, axis=0)


def nearest_others(points: RealArray, usable: BoolArray, count: int) -> IndexArray:
    """For each run, the `count` nearest of the `usable` others, nearest first."""
    found = np.flatnonzero(usable)[KDTree(points[usable]).query(points, count + 1)[1]]
    # Each run drops itself, or else its farthest neighbour.
    order = np.argsort(found == np.arange(len(points))[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, order, axis=1)[:, :count]
