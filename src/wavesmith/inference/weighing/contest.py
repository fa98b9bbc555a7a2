"""A model and its rivals on the same data, as one hypothesis, so that one search serves them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from wavesmith._util.arrays import ComplexArray
from wavesmith._util.progress import announce
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.network import Network
from wavesmith.inference.black_holes.bank import scan_bank
from wavesmith.inference.black_holes.hypothesis import BlackHoles
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.hypotheses import Hypothesis
from wavesmith.inference.priors import SHARED, PriorChoices
from wavesmith.inference.result import Result

FEW_SAMPLES = 200  # which give ln B to 0.07
_WORTH_TRYING = 8.0  # the scan's most hopeful ln B; noise stays below it
_CONTENDING = 2.0  # below the scan's ln B for the best range of masses


@dataclass(frozen=True, eq=False)
class Entry:
    """A result, with what it takes to make it again under other priors."""

    hypothesis: Hypothesis
    choices: PriorChoices
    result: Result
    masses: str = "shared"  # or "lighter", "heavier"

    def again(self, choices: PriorChoices, samples: int, network: Network | None = None) -> Entry:
        settings, choices = self.result.settings, {**self.choices, **choices}
        kept = {key: settings[key] for key in _CARRIED if key in settings} | {"samples": samples}
        result = _tested(self.hypothesis, network or self.result.network, choices, True, kept)
        return Entry(self.hypothesis, choices, result, self.masses)


_CARRIED = ("like", "band_was_given", "seed", "off_source", "event", "strain", "psd", "segment")


@dataclass(frozen=True, eq=False)
class Round:
    model: Entry
    rivals: list[Entry]  # the strongest first
    whole: Network  # before the band was raised for the models


@dataclass(frozen=True, eq=False)
class Contest:
    model: Hypothesis
    rivals: Sequence[Hypothesis]  # the first is an approximant
    rounds: list[tuple[Result, Round]] = field(default_factory=list)  # each with the result that stood for it

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return self.model.ranges

    @property
    def origin(self) -> dict[str, Any]:
        return {}

    @property
    def black_holes(self) -> BlackHoles:
        assert isinstance(self.rivals[0], BlackHoles)
        return self.rivals[0]

    def first_segment(
        self, heaviest: float | None, f_min_hz: float | None, duration_s: float | None
    ) -> Segment:
        segments = [each.first_segment(heaviest, f_min_hz, duration_s) for each in (self.model, *self.rivals)]
        return max(segments, key=lambda each: each.duration_s)

    def needed_segment(self, network: Network, choices: PriorChoices) -> Segment | None:
        return self.black_holes.needed_segment(network, widest(self.black_holes, network, _shared(choices)))

    def signal_length_s(self, result: Result) -> float:
        return self._hypothesis_of(result).signal_length_s(result)

    def default_masses(self, network: Network) -> tuple[float, float]:
        return self.model.default_masses(network)

    def search_templates(self, network: Network, masses: tuple[float, float]) -> Iterator[ComplexArray]:
        wide = widest(self.black_holes, network, {"total_mass": masses})["total_mass"]
        return chain(
            self.model.search_templates(network, masses), self.black_holes.search_templates(network, wide)
        )

    def signals(self, result: Result, count: int) -> ComplexArray:
        return self._hypothesis_of(result).signals(result, count)

    def test(
        self,
        network: Network,
        choices: PriorChoices,
        seed: int,
        keep_band: bool,
        samples: int,
        settings: Mapping[str, Any],
    ) -> Result:
        """Returns the result that explains the data best. `round_of` gives the rest."""
        # As a distribution, or an approximant would give a range its own default shape.
        choices = {**choices, "total_mass": Distribution.chosen("total_mass", choices["total_mass"])}
        shared, settings = _shared(choices), {**settings, "seed": seed, "samples": samples}
        announce("Fitting the model")
        sides = [
            (self.model, choices),
            *((each, shared) for each in self.rivals if not isinstance(each, BlackHoles)),
        ]
        entries = [Entry(*side, _tested(side[0], network, side[1], keep_band, settings)) for side in sides]
        band = max((each.result.network for each in entries), key=lambda each: each.band_hz[0])
        model, *rivals = (
            each if each.result.network.band_hz == band.band_hz else each.again({}, samples, band)
            for each in entries
        )
        for each in self.rivals:
            if isinstance(each, BlackHoles):
                announce(f"Fitting {each.name}")
                rivals += _at_all_masses(each, band, shared, settings | {"band_was_given": True})
        rivals.sort(key=lambda each: -each.result.log_bayes_factor)
        if rivals[0].result.settings["samples"] < samples:
            rivals[0] = rivals[0].again({}, samples)
        best = max(model.result, rivals[0].result, key=lambda each: each.log_bayes_factor)
        self.rounds.append((best, Round(model, rivals, network)))
        return best

    def round_of(self, result: Result) -> Round:
        return next(each for stood, each in self.rounds if stood is result)

    def _hypothesis_of(self, result: Result) -> Hypothesis:
        played = self.round_of(result)
        return (played.model if played.model.result is result else played.rivals[0]).hypothesis


def widest(rival: BlackHoles, network: Network, shared: PriorChoices) -> dict[Any, Any]:
    """The shared priors, but with all of the rival's own masses too."""
    (lightest, heaviest), given = (
        rival.default_masses(network),
        Distribution.chosen("total_mass", shared["total_mass"]),
    )
    return {
        **_without_joint_mass(shared),
        "total_mass": (min(lightest, given.lower), max(heaviest, given.upper)),
    }


def _at_all_masses(
    rival: BlackHoles, network: Network, shared: PriorChoices, settings: Mapping[str, Any]
) -> list[Entry]:
    """With the shared masses, and with its own on either side of them; where the scan sees any hope."""
    wide, mass = widest(rival, network, shared), shared["total_mass"]
    (lightest, heaviest), others = wide["total_mass"], _without_joint_mass(shared)
    ranges = {"shared": shared}
    for name, span in (("lighter", (lightest, mass.lower)), ("heavier", (mass.upper, heaviest))):
        if span[0] < span[1]:
            ranges[name] = {**others, "total_mass": span}
    scan, priors = (
        scan_bank(network, rival.prior(wide)),
        {name: rival.prior(each) for name, each in ranges.items()},
    )
    likeliest = max(
        priors, key=lambda name: scan.log_evidence(priors[name]) + _CONTENDING * (name == "shared")
    )
    least = max(scan.log_evidence(priors[likeliest]) - _CONTENDING, _WORTH_TRYING)
    entries: list[Entry] = []
    for name in sorted(ranges, key=lambda each: each != likeliest):
        if entries and entries[0].result.verdict == "glitch":
            break
        if name == likeliest or scan.log_evidence(priors[name], hopeful=True) > least:
            samples = settings["samples"] if name == likeliest else min(FEW_SAMPLES, settings["samples"])
            result = _tested(rival, network, ranges[name], True, {**settings, "samples": samples})
            entries.append(Entry(rival, ranges[name], result, name))
    return entries


def _tested(
    hypothesis: Hypothesis,
    network: Network,
    choices: PriorChoices,
    keep_band: bool,
    settings: Mapping[str, Any],
) -> Result:
    own = {**hypothesis.origin, **settings}
    return hypothesis.test(network, choices, settings["seed"], keep_band, settings["samples"], own)


def _shared(choices: PriorChoices) -> dict[Any, Any]:
    """All but those on the model's own parameters."""
    return {
        key: each
        for key, each in choices.items()
        if set(key if isinstance(key, tuple) else [key]) <= set(SHARED)
    }


def _without_joint_mass(shared: PriorChoices) -> dict[Any, Any]:
    return {key: each for key, each in shared.items() if not (isinstance(key, tuple) and "total_mass" in key)}
