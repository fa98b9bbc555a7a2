"""The area of the smallest region of the sky that holds a part of the posterior."""

import numpy as np

from wavesmith._util.arrays import IndexArray, RealArray
from wavesmith.inference.result import Result

_RANKING_NEIGHBOURS, _MEASURING_NEIGHBOURS = 24, 6


def sky_area(result: Result, level: float = 0.9) -> float:
    """In square degrees: the posterior mean of `1 / density` over that region.

    The density comes from the distance to a sample's neighbours. One half of the samples ranks the other,
    which is measured among itself, since the noise of one estimate would otherwise shrink the area.
    """
    from scipy.spatial import KDTree

    ra, dec = result.posterior["ra"], result.posterior["dec"]
    directions = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    distinct, repeats = np.unique(directions, axis=0, return_counts=True)
    if len(distinct) < 2 * _RANKING_NEIGHBOURS:
        return 0.0
    halves, areas = np.array_split(np.random.default_rng(0).permutation(len(distinct)), 2), []

    def inverse_density(at: IndexArray, among: IndexArray, neighbours: int, skipped: int) -> RealArray:
        """A chord c bounds a cap of area `pi c^2`."""
        chords, nearest = KDTree(distinct[among]).query(distinct[at], neighbours + skipped)
        return (
            np.pi
            * chords[:, -1] ** 2
            * repeats[among].sum()
            / repeats[among][nearest[:, skipped:]].sum(axis=1)
        )

    for own, other in (halves, halves[::-1]):
        order = own[np.argsort(inverse_density(own, other, _RANKING_NEIGHBOURS, 0))]
        shares = repeats[order] / repeats[order].sum()
        inside = np.cumsum(shares) <= level
        areas.append(shares[inside] @ inverse_density(order[inside], own, _MEASURING_NEIGHBOURS, 1))
    return float(min(np.mean(areas), 4 * np.pi) * (180 / np.pi) ** 2)
