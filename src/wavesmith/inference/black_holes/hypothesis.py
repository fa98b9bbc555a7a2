"""The hypothesis that the signal is of two black holes, as one of LAL's approximants has them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.parallel import own_threads
from wavesmith._util.progress import announce
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.network import Network
from wavesmith.inference.black_holes.bank import Bank, BankScan, room_s, scan_bank
from wavesmith.inference.black_holes.engine import BinaryAnalysis
from wavesmith.inference.black_holes.waveforms import lal_workers
from wavesmith.inference.cosmology import redshift
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.planning import segment_for
from wavesmith.inference.priors import Prior, PriorChoices
from wavesmith.inference.result import Result
from wavesmith.inference.summary import own_columns, summarise
from wavesmith.likelihood.overlaps.exact import detector_strain, sample_at
from wavesmith.sources.approximant import DEFAULT_F_REF_HZ, Approximant
from wavesmith.sources.binary_quantities import mass_columns
from wavesmith.waveform.inspiral import chirp_fraction, chirp_start_hz, chirp_time_s

DEFAULT_MASSES, MOST_RATIO, MOST_SPIN = (15.0, 600.0), 6.0, 0.99
_SHAPES = {"total_mass": "linear", "mass_ratio": "mass-fraction", "tilt_1": "sine", "tilt_2": "sine"}
_MOST_SIGNALS = 30  # for the page, since each is a whole waveform
_FIRST_SIGNAL_S = 4.5  # which makes the first segment 8 s
_LONGEST_SIGNAL_S = 120.0
_UNHEARD = 0.002  # of an inspiral's SNR squared: what the segment need not hold
_WORTH_SAYING = 0.01  # of the same


@dataclass(frozen=True, eq=False)
class BlackHoles:
    name: str
    f_ref_hz: float | None  # None for the default, which is lowered where the approximant needs it

    def __post_init__(self) -> None:
        if self.f_ref_hz is not None and not 1 <= self.f_ref_hz <= 200:
            raise InputError(f"--f-ref is {self.f_ref_hz:g} Hz. It must be from 1 to 200 Hz.")
        self._source.check_available()

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return self._source.space.ranges

    @property
    def origin(self) -> dict[str, Any]:
        return {"model": self.name, "method": "approximant", "f_ref_was_given": self.f_ref_hz is not None}

    def first_segment(
        self, heaviest: float | None, f_min_hz: float | None, duration_s: float | None
    ) -> Segment:
        return segment_for(_FIRST_SIGNAL_S, heaviest or DEFAULT_MASSES[1], duration_s)

    def needed_segment(self, network: Network, choices: PriorChoices) -> Segment | None:
        prior = self.prior(choices)
        announce("Scanning the prior")
        if (lightest := scan_bank(network, prior).lightest_supported(prior)) is None:
            return None
        signal_s = min(chirp_time_s(lightest, network.sensitivity_quantile_hz(_UNHEARD)), _LONGEST_SIGNAL_S)
        return segment_for(signal_s, prior.mass.upper, None)

    def signal_length_s(self, result: Result) -> float:
        return chirp_time_s(
            result.parameters["chirp_mass"]["lower"], result.network.sensitivity_quantile_hz(_WORTH_SAYING)
        )

    def default_masses(self, network: Network) -> tuple[float, float]:
        return max(DEFAULT_MASSES[0], math.ceil(self._source.lightest)), DEFAULT_MASSES[1]

    def search_templates(self, network: Network, masses: tuple[float, float]) -> Iterator[ComplexArray]:
        return Bank.over(masses, (1.0, MOST_RATIO), network).search_templates(len(network.frequencies_hz))

    def prior(self, choices: PriorChoices) -> Prior:
        """By default uniform in the components' masses, with isotropic spins of uniform size."""
        space, choices = self._source.space, dict(choices)
        defaults: dict[str, Any] = {"mass_ratio": (1.0, min(MOST_RATIO, self.ranges["mass_ratio"][1]))}
        for size, aligned in (("a_1", "chi_1"), ("a_2", "chi_2")):
            if size in space.names:
                defaults[size] = (0.0, min(MOST_SPIN, self.ranges[size][1]))
            elif aligned in space.names:
                if size in choices and aligned in choices:
                    raise InputError(f"Priors are given for both {size} and {aligned}. Keep one.")
                each = Distribution.chosen(
                    size, choices.pop(size, (0.0, min(MOST_SPIN, self.ranges[aligned][1])))
                )
                if each.lower or each.shape not in ("uniform", "fixed"):
                    raise InputError(
                        f"{self.name} has aligned spins. Give {size} as 0 or 0,HI; or give {aligned}."
                    )
                defaults[aligned] = 0.0 if each.fixed else (-each.upper, each.upper, "aligned-spin")
        given = {
            name: Distribution.chosen(name, choice, _SHAPES[name]) if name in _SHAPES else choice
            for name, choice in (space.ranges | defaults | choices).items()
        }
        return Prior.chosen(space, given)

    def test(
        self,
        network: Network,
        choices: PriorChoices,
        seed: int,
        keep_band: bool,
        samples: int,
        settings: Mapping[str, Any],
    ) -> Result:
        prior = self.prior(choices)
        with own_threads(), lal_workers() as workers:
            announce("Scanning the prior")
            scan = scan_bank(network, prior)
            band = network if keep_band else _band_that_fits(network, scan.lightest_supported(prior))
            source = self._source_for(band, prior, scan)
            found = BinaryAnalysis(source, band, prior, scan, workers, np.random.default_rng(seed)).run(
                samples
            )
        posterior, remarks = found.posterior, list(self._range_remarks(source))
        if band.band_hz[0] > network.sensitivity_quantile_hz(_WORTH_SAYING):
            remarks.append(
                f"The lower frequency was raised from {network.band_hz[0]:g} to {band.band_hz[0]:g} Hz, "
                f"since a segment of {band.duration_s:g} s holds no more of the inspiral."
            )
        if found.failed:
            remarks.append(
                f"{self.name} could not make {found.failed} of {found.waveforms} waveforms. "
                f"They count as outside the prior, of which that takes {found.failed_share:.2%}."
            )
        best = {name: np.array([value]) for name, value in posterior.best_fit.items()}
        settings = {
            **settings,
            "f_ref": source.f_ref_hz,
            "f_start": source.f_min_hz,
            "waveforms": found.waveforms,
            "failed_waveforms": found.failed,
        }
        own = _own_columns(source, posterior.samples), _own_columns(source, best)
        result = summarise(posterior, source, prior, network, settings, own, remarks)
        return replace(
            result,
            posterior=result.posterior | {"log_prior": result.log_prior - math.log1p(-found.failed_share)},
        )

    def signals(self, result: Result, count: int) -> ComplexArray:
        source = source_of_result(result)
        samples = (sample_at(result.posterior, index) for index in range(min(count, _MOST_SIGNALS)))
        return np.array([detector_strain(source, result.network, sample) for sample in samples])

    @cached_property
    def _source(self) -> Approximant:
        return Approximant(self.name, self.f_ref_hz or DEFAULT_F_REF_HZ)

    def _source_for(self, network: Network, prior: Prior, scan: BankScan) -> Approximant:
        """A model in time must start, and state its spins, in the heaviest likely binary's inspiral."""
        chirp_mass = scan.bank.edges[1:][scan.cells(prior, scan.log_evidence(prior))].max()
        heaviest = min(
            prior.mass.upper, chirp_mass / chirp_fraction(min(prior.by_name()["mass_ratio"].upper, 3.0))
        )
        highest_hz = self._source.highest_start_hz(heaviest)
        # The (4,4) mode starts at twice the frequency. It is whole where it is heard, if the segment allows.
        fitting_hz = chirp_start_hz(scan.lightest_supported(prior) or scan.bank.edges[0], room_s(network))
        whole_hz = max(network.sensitivity_quantile_hz(_WORTH_SAYING) / 2, fitting_hz)
        start_hz = math.floor(2 * min(network.band_hz[0], whole_hz, highest_hz)) / 2
        needed_hz = (
            start_hz if self._source.starts_at_f_ref else math.floor(min(highest_hz, DEFAULT_F_REF_HZ))
        )
        return Approximant(self.name, self.f_ref_hz or min(needed_hz, DEFAULT_F_REF_HZ), start_hz)

    def _range_remarks(self, source: Approximant) -> Iterator[str]:
        limits = [
            f"{name} up to {upper:g}"
            for name, (_, upper) in self.ranges.items()
            if upper < (MOST_RATIO if name == "mass_ratio" else MOST_SPIN)
        ]
        if self._source.lightest > DEFAULT_MASSES[0]:
            limits.append(f"total_mass from {math.ceil(self._source.lightest)}")
        if limits:
            yield f"The range of {self.name} narrows the default prior: {', '.join(limits)}."
        if source.f_ref_hz != (self.f_ref_hz or DEFAULT_F_REF_HZ):
            yield f"Spins are stated at {source.f_ref_hz:g} Hz, which {self.name} needs at these masses."


def source_of_result(result: Result) -> Approximant:
    settings = result.settings
    return Approximant(settings["model"], settings["f_ref"], settings["f_start"])


def _band_that_fits(network: Network, lightest_chirp_mass: float | None) -> Network:
    """A longer inspiral would wrap round the segment."""
    start_hz = chirp_start_hz(lightest_chirp_mass, room_s(network)) if lightest_chirp_mass else 0.0
    return network.above(math.ceil(start_hz)) if start_hz > network.band_hz[0] else network


def _own_columns(source: Approximant, samples: Mapping[str, RealArray]) -> dict[str, RealArray]:
    spins = own_columns(source, samples)
    return mass_columns({**samples, **spins, "redshift": redshift(samples["luminosity_distance"])}) | spins
