"""The chirp masses and times that are sampled, and when they must grow."""

import math
from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray, spans_of
from wavesmith.inference.black_holes.bank import CELL, BankScan
from wavesmith.inference.black_holes.coordinates import BinaryCoordinates
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.priors import Prior
from wavesmith.sampling.mixture import Mixture
from wavesmith.waveform.inspiral import chirp_fraction, chirp_phase_rad
from wavesmith.waveform.units import SOLAR_MASS_S

_STRETCH_RAD = 60.0  # the most that the inspiral's phase differs within a stretch
_AT_EDGE = 2e-3  # of the posterior
_GUIDE_COMPONENTS = 8


@dataclass(frozen=True, eq=False)
class BankRegion:
    scan: BankScan
    prior: Prior
    cells: BoolArray
    times_s: tuple[float, float]  # at the reference detector

    @classmethod
    def first(cls, scan: BankScan, prior: Prior) -> BankRegion:
        log_evidence = scan.log_evidence(prior)
        cells = _dilated(scan.cells(prior, log_evidence), 1)
        return cls(scan, prior, cells, scan.times_of(prior, cells, log_evidence))

    def coordinates(self) -> BinaryCoordinates:
        edges = np.log(self.scan.bank.edges)
        even = np.append(0.0, np.cumsum(np.diff(edges) * self.cells))
        return BinaryCoordinates(self.prior, Distribution("custom", edges, even / even[-1]))

    def stretches(self) -> list[IndexArray]:
        """Groups of cells whose inspirals are so alike that one set of nodes serves them."""
        low_hz, found = self.scan.network.sensitivity_quantile_hz(0.01), []
        low_mf = self.scan.bank.edges / chirp_fraction(1.0) * SOLAR_MASS_S * low_hz
        phases = np.maximum.accumulate(np.minimum(chirp_phase_rad(low_mf, 1.0, 0.0), 0))
        for start, stop in spans_of(self.cells):
            count = math.ceil((phases[stop] - phases[start]) / _STRETCH_RAD + 1e-9)
            cuts = np.searchsorted(
                phases[start:stop], np.linspace(phases[start], phases[stop], count + 1)[1:-1]
            )
            found += [each for each in np.split(np.arange(start, stop), cuts) if len(each)]
        return found

    def guide(self) -> Mixture:
        """Over all of it, with more weight where the scan heard more."""
        coordinates, best = self.coordinates(), self.scan.bound.reshape(len(self.cells), -1).max(axis=1)
        levels = coordinates.log_chirp_mass.cumulative
        groups = np.array_split(np.flatnonzero(self.cells), min(self.cells.sum(), _GUIDE_COMPONENTS))
        lower, upper, heights = np.array(
            [(levels[each[0]], levels[each[-1] + 1], best[each].max()) for each in groups]
        ).T
        weights = np.exp((heights - heights.max()) / (2 + 0.1 * heights.max())) + 0.1
        return coordinates.guide((lower + upper) / 2, 0.6 * (upper - lower), weights)

    def examples(self, cells: IndexArray, count: int, random: np.random.Generator) -> dict[str, RealArray]:
        """The best templates of these cells, with random angles and spins in the plane."""
        indices = (CELL * cells[:, None] + np.arange(CELL)).ravel()
        best = indices[np.argsort(-self.scan.bound[indices].max(axis=1))[: min(count, len(indices) // 2)]]
        masses, ratios, spins = self.scan.bank.binaries(best)
        levels = random.random((5, len(best)))
        binaries = {"total_mass": masses, "mass_ratio": ratios, "theta_jn": np.arccos(2 * levels[0] - 1)}
        binaries |= {"phi_12": 2 * np.pi * levels[1], "phi_jl": 2 * np.pi * levels[2]}
        for body, level in zip("12", levels[3:], strict=True):
            size = np.hypot(spins, 0.7 * level * np.sqrt(1 - spins**2))
            binaries |= {f"chi_{body}": spins, f"a_{body}": size, f"tilt_{body}": np.arccos(spins / size)}
        priors = {name: self.prior.angle(name) for name in ["theta_jn"]} | self.prior.by_name()
        kept = {
            name: np.clip(binaries[name], priors[name].lower, priors[name].upper)
            for name in priors.keys() & binaries
        }
        return kept | {"phase": np.full(len(best), np.pi / 2)}

    def wider(
        self, chirp_masses: RealArray, arrivals_s: RealArray, weights: RealArray, log_evidence: float
    ) -> BankRegion | None:
        """The scan may have overrated a glitch, or underrated a signal whose samples then reach an edge."""
        scan, prior, hoped = self.scan, self.prior, log_evidence + 2
        held = np.histogram(chirp_masses, scan.bank.edges, weights=weights)[0]
        cells = self.cells | scan.cells(prior, hoped) | _dilated(held > 5 * _AT_EDGE, 1)
        (start_s, end_s), needed = self.times_s, scan.times_of(prior, cells, hoped)
        width_s = end_s - start_s
        early, late = (
            weights @ (gaps < 0.05 * width_s) > _AT_EDGE
            for gaps in (arrivals_s - start_s, end_s - arrivals_s)
        )
        ends = [min(start_s - early * width_s, needed[0]), max(end_s + late * width_s, needed[1])]
        start_s, end_s = np.clip(np.array(ends), *scan.times_s[[0, -1]]).tolist()
        if (cells == self.cells).all() and np.allclose([start_s, end_s], self.times_s, atol=0.004):
            return None
        return BankRegion(scan, prior, cells | _dilated(cells & ~self.cells, 2), (start_s, end_s))


def _dilated(cells: BoolArray, reach: int) -> BoolArray:
    return np.convolve(cells, np.ones(2 * reach + 1))[reach:-reach] > 0
