"""A matched filter with aligned-spin templates over the whole prior, and the region that it leaves to sample.

The templates are IMRPhenomXAS. They rise in chirp mass, more densely where an inspiral has more cycles, and
take their mass ratios and spins in turn from an even sample. Neighbouring templates form a cell.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.parallel import thread_map
from wavesmith.detector.network import TIME_REACH_S, Network
from wavesmith.inference.analysis.scan import EARTH_RADIUS_S, MatchedFilter
from wavesmith.inference.priors import Prior
from wavesmith.sources.approximant import Approximant
from wavesmith.sources.lal_calls import STRAIN_UNIT
from wavesmith.surrogate.domain import even_shares
from wavesmith.waveform.fft_plans import fast_size
from wavesmith.waveform.inspiral import chirp_fraction, chirp_phase_rad, chirp_start_hz
from wavesmith.waveform.phasors import phasors
from wavesmith.waveform.units import SOLAR_MASS_S

CELL = 16  # templates
_SHAPES, _SHAPE_SAMPLES, _SHAPE_MASS = 53, 2048, 100.0
_HIGHEST_MF, _HIGHEST_HZ, _MOST_SPIN = 0.2, 512.0, 0.9
# Templates for each e-fold of chirp mass: a floor, and a part that grows with the cycles in band.
_HEAVY_DENSITY, _LIGHT_DENSITY, _LIGHT_MC_HZ, _DENSITY_POWER = 80, 1500, 125.0, 2.3
_MOST_TEMPLATES = 40_000
_TAPERED_S = 1.1  # at the segment's start
_OCCAM = 10.0  # in ln L: the least that time, sky, orientation and spins cost a signal
_BANK_LOSS, _BANK_SLACK = 0.12, 2.0  # of ln L, and in it: what the templates may miss
_NEGLECTED = 2e-3  # of the evidence


@dataclass(frozen=True, eq=False)
class Bank:
    chirp_masses: RealArray  # rising, in solar masses
    edges: RealArray  # of the cells, in chirp mass
    ratios: RealArray  # of each shape
    spins: RealArray
    network: Network

    @classmethod
    def over(cls, masses: tuple[float, float], ratios: tuple[float, float], network: Network) -> Bank:
        network = network.within(
            slice(np.sum(network.frequencies_hz <= max(_HIGHEST_HZ, 4 * network.band_hz[0])))
        )
        grid = np.geomspace(masses[0] * chirp_fraction(ratios[1]), masses[1] * chirp_fraction(ratios[0]), 512)
        heard_hz = np.maximum(
            network.sensitivity_quantile_hz(0.03), [_start_hz(each, network) for each in grid]
        )
        density = _HEAVY_DENSITY + _LIGHT_DENSITY * (_LIGHT_MC_HZ / (grid * heard_hz)) ** _DENSITY_POWER
        gathered = np.append(0.0, np.cumsum(density[1:] * np.diff(np.log(grid))))
        if gathered[-1] > _MOST_TEMPLATES:
            raise InputError(
                f"Masses from {masses[0]:g} need {gathered[-1]:.0f} templates, over the limit of "
                f"{_MOST_TEMPLATES}. Raise --mass or --f-min."
            )
        count = CELL * max(math.ceil(gathered[-1] / CELL), 4)
        chirp_masses = np.interp(np.linspace(0, gathered[-1], 2 * count + 1), gathered, grid)
        levels = even_shares(_SHAPES, 2)
        shape_ratios = ratios[0] * (ratios[1] / ratios[0]) ** levels[:, 0]
        return cls(
            chirp_masses[1::2],
            chirp_masses[:: 2 * CELL],
            shape_ratios,
            _MOST_SPIN * (2 * levels[:, 1] - 1),
            network,
        )

    def binaries(self, indices: IndexArray) -> tuple[RealArray, RealArray, RealArray]:
        """These templates' total masses, mass ratios and spins."""
        ratios = self.ratios[indices % _SHAPES]
        return self.chirp_masses[indices] / chirp_fraction(ratios), ratios, self.spins[indices % _SHAPES]

    def templates(self, indices: IndexArray) -> ComplexArray:
        """(template, frequency), in `STRAIN_UNIT` at 1 Mpc, from where the segment holds them."""
        frequencies, (log_mf, amplitudes, turns) = self.network.frequencies_hz, self._shapes
        sizes, phases = (
            np.empty((len(indices), len(frequencies)), np.float32),
            np.empty((len(indices), len(frequencies))),
        )
        log_frequencies = np.log(frequencies * SOLAR_MASS_S)
        for row, (index, mass) in enumerate(zip(indices, self.binaries(indices)[0], strict=True)):
            at = log_frequencies + math.log(mass)
            sizes[row] = (
                np.interp(at, log_mf, amplitudes[index % _SHAPES], right=0) * (mass / _SHAPE_MASS) ** 2
            )
            sizes[row, : np.searchsorted(frequencies, _start_hz(self.chirp_masses[index], self.network))] = 0
            phases[row] = np.interp(at, log_mf, turns[index % _SHAPES])
        return sizes * phasors(phases)

    def search_templates(self, size: int) -> Iterator[ComplexArray]:
        """Every third, on `size` frequencies, for a search that need only find the time."""
        for cell in np.arange(len(self.chirp_masses)).reshape(-1, CELL):
            rows = self.templates(cell[cell % 3 == 0])
            yield from np.pad(rows, ((0, 0), (0, size - rows.shape[1])))

    @cached_property
    def _shapes(self) -> tuple[RealArray, RealArray, RealArray]:
        """On a grid of ln(M f): each shape's amplitude, and its phase in turns."""
        lightest = self.chirp_masses[0] / chirp_fraction(self.ratios.min())
        lowest_hz = max(self.network.band_hz[0], _start_hz(self.chirp_masses[0], self.network))
        mf = np.geomspace(min(lightest * lowest_hz * SOLAR_MASS_S, 0.01), _HIGHEST_MF, _SHAPE_SAMPLES)
        same = np.ones(_SHAPES)
        binaries = {
            "total_mass": _SHAPE_MASS * same,
            "mass_ratio": self.ratios,
            "theta_jn": 0 * same,
            "phase": 0 * same,
        }
        binaries |= {"chi_1": self.spins, "chi_2": self.spins}
        plus = Approximant("IMRPhenomXAS").model.batch(binaries, mf / (_SHAPE_MASS * SOLAR_MASS_S), (2,))[
            :, 0, 0
        ]
        chirps = np.array([chirp_phase_rad(mf, *each) for each in zip(self.ratios, self.spins, strict=True)])
        return np.log(mf), np.abs(plus), (chirps + np.unwrap(np.angle(plus) - chirps)) / (2 * np.pi)


def room_s(network: Network) -> float:
    """How long a signal can be before the trigger, inside the flat part of the window."""
    before_s = network.duration_s - network.after_trigger_s
    return max(before_s - _TAPERED_S, before_s / 2)


def _start_hz(chirp_mass: float, network: Network) -> float:
    return chirp_start_hz(chirp_mass, room_s(network))


@dataclass(frozen=True, eq=False)
class BankScan(MatchedFilter):
    bank: Bank
    reaches_mpc: RealArray  # where each template has an SNR of 1, face-on and overhead in the best detector

    def log_evidences(self, prior: Prior, hopeful: bool) -> RealArray:
        """A rough ln B of each cell, from its best ln L: (cell, time). `hopeful` allows for the bank's loss.

        The part of the prior that is too quiet to hear has L = 1.
        """
        best = self.bound.reshape(-1, CELL, len(self.times_s)).max(axis=1).astype(float)
        near = prior.distance.cdf(0.5 * self.reaches_mpc[CELL // 2 :: CELL, None] / np.sqrt(2 * best + 1))
        best = best * (1 + _BANK_LOSS) + _BANK_SLACK if hopeful else best
        ratios = prior.by_name()["mass_ratio"].quantile((np.arange(256) + 0.5) / 256)
        shares = np.diff(prior.mass.cdf(self.bank.edges[:, None] / chirp_fraction(ratios)).mean(axis=1))
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(shares, 0))[:, None] + np.logaddexp(
                0, best - _OCCAM + np.log(near + 1e-6)
            )

    def log_evidence(self, prior: Prior, hopeful: bool = False) -> float:
        return float(np.logaddexp.reduce(self.log_evidences(prior, hopeful).max(axis=1)))

    def cells(self, prior: Prior, log_evidence: float) -> BoolArray:
        """All but those that, at their most hopeful, hold a negligible part of `log_evidence`."""
        hoped = self.log_evidences(prior, True).max(axis=1)
        order, kept = np.argsort(hoped), np.empty(len(hoped), bool)
        kept[order] = np.logaddexp.accumulate(hoped[order]) > min(log_evidence, hoped.max()) + math.log(
            _NEGLECTED
        )
        return kept

    def times_of(self, prior: Prior, cells: BoolArray, log_evidence: float) -> tuple[float, float]:
        """At the reference detector. Approximants disagree by some tens of M on when the merger is."""
        hoped = self.log_evidences(prior, True)[cells].max(axis=0)
        heard = self.times_s[hoped > min(log_evidence, hoped.max()) + math.log(_NEGLECTED)]
        margin_s = 0.008 + 50 * SOLAR_MASS_S * self.bank.edges[1:][cells].max()
        return max(heard[0] - margin_s, self.times_s[0]), min(heard[-1] + margin_s, self.times_s[-1])

    def lightest_supported(self, prior: Prior) -> float | None:
        """The least chirp mass that a signal may have; None where noise could explain the best fit."""
        each = self.log_evidences(prior, False).max(axis=1)
        return float(self.bank.edges[np.argmax(each > 0.95 * each.max() - 4)]) if each.max() > 3 else None


def scan_bank(network: Network, prior: Prior) -> BankScan:
    ratios = prior.by_name()["mass_ratio"]
    return _scanned(network, prior.mass.span, (ratios.lower, ratios.upper), prior.limits_sky)


@lru_cache(maxsize=1)  # the segment is planned from the scan that the analysis then starts with
def _scanned(
    network: Network, masses: tuple[float, float], ratios: tuple[float, float], earth_fixed: bool
) -> BankScan:
    bank = Bank.over(masses, ratios, network)
    band = bank.network
    size = fast_size(1024 * band.duration_s * max(1, band.band_hz[1] / _HIGHEST_HZ))
    steps = np.arange(
        -(reach := math.ceil((TIME_REACH_S + EARTH_RADIUS_S) * size / band.duration_s)), reach + 1
    )
    weights = (band.whitener * STRAIN_UNIT).astype(np.float32)
    data = (band.whitened * weights * size).astype(np.complex64)

    def filtered(indices: IndexArray) -> tuple[RealArray, RealArray]:
        templates = bank.templates(indices)
        norms = weights**2 @ (templates.real**2 + templates.imag**2).T + 1e-30
        series = np.fft.ifft(data[:, None] * templates.conj(), size)[..., steps]
        return np.abs(series / np.sqrt(2 * norms[..., None])) ** 2, np.sqrt(norms.max(axis=0))

    bank.templates(np.arange(1))  # LAL makes the shapes before the threads start
    parts = thread_map(filtered, np.arange(len(bank.chirp_masses)).reshape(-1, CELL))
    by_detector, reaches = (
        np.concatenate(each, axis=axis) for each, axis in zip(zip(*parts, strict=True), (1, 0), strict=True)
    )
    return BankScan(steps * (band.duration_s / size), by_detector, network, earth_fixed, bank, reaches)
