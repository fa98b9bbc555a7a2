"""What a run's neighbours in parameter space show too. A feature that several of them share is physics."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray

_FEWEST_SHARING = 2
_MOST_NEIGHBOURS = 8
_MANY = 0.3  # of the peers
_SCATTERED, _CLUSTERED = 0.3, 0.4


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """For each run, its nearest peers. Where no parameter varies, all are as near."""

    nearest: IndexArray  # run, neighbour
    peers: BoolArray

    @classmethod
    def among(cls, points: RealArray, peers: BoolArray) -> "Neighbourhood":
        """`points` has a row of scaled parameters for each run."""
        count = min(2 * points.shape[1] + 2, _MOST_NEIGHBOURS, int(peers.sum()) - 1)
        if count < _FEWEST_SHARING or not points.shape[1]:
            return cls(np.empty((len(points), 0), int), peers)
        return cls(nearest_others(points, peers, count), peers)

    def shared(self, sizes: RealArray) -> RealArray:
        """How large a feature is in at least two of each run's neighbours; one could be faulty itself."""
        if not self.nearest.shape[1]:
            return np.zeros_like(sizes)
        return np.sort(np.nan_to_num(sizes)[self.nearest], axis=1)[:, -_FEWEST_SHARING]

    def is_common(self, scores: RealArray) -> bool:
        """Whether several peers fail a check, and those that come near it are many or lie together."""
        near = (scores > 0.5) & self.peers
        if (scores[self.peers] >= 1).sum() <= _FEWEST_SHARING:
            return False
        return bool(near.sum() > _MANY * self.peers.sum() or self._togetherness(near) >= _CLUSTERED)

    def scatters(self, carriers: BoolArray) -> bool:
        """Whether several carry it, and yet they lie together hardly more than chance would have them."""
        return carriers.sum() >= _FEWEST_SHARING and self._togetherness(carriers) < _SCATTERED

    def _togetherness(self, carriers: BoolArray) -> float:
        """The share of carriers among the carriers' neighbours: 0 at chance, 1 at the most that could be."""
        if not self.nearest.shape[1]:
            return 0.0
        chance = (carriers.sum() - 1) / max(self.peers.sum() - 1, 1)
        most = min((carriers.sum() - 1) / self.nearest.shape[1], 1.0)
        return float((carriers[self.nearest[carriers]].mean() - chance) / max(most - chance, 1e-9))


def nearest_others(points: RealArray, usable: BoolArray, count: int) -> IndexArray:
    """For each run, the `count` nearest of the `usable` others, nearest first."""
    found = np.flatnonzero(usable)[KDTree(points[usable]).query(points, count + 1)[1]]
    # Each run drops itself, or else its farthest neighbour.
    order = np.argsort(found == np.arange(len(points))[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, order, axis=1)[:, :count]
