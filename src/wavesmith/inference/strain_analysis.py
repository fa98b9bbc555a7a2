"""Testing a hypothesis on strain as people hold it: with gaps and glitches, at a time that may be off."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith._util.progress import announce
from wavesmith.detector.conditioning.crossings import clear_of, crossings
from wavesmith.detector.conditioning.inpainting import with_holes
from wavesmith.detector.conditioning.pipeline import (
    GapError,
    UnusableDetectorError,
    condition_network,
    cut_elsewhere,
)
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.conditioning.transients import NEAR_TRIGGER_S, transients_away
from wavesmith.detector.files.quality import flag_remarks
from wavesmith.detector.network import Hole, Network
from wavesmith.detector.observation import Observation
from wavesmith.inference.analysis.trigger_search import SEARCH_HIGHEST_HZ, times_beside
from wavesmith.inference.distributions import Distribution, PriorChoice
from wavesmith.inference.hypotheses import Hypothesis
from wavesmith.inference.result import Result
from wavesmith.inference.verdict import CONFIRMING

_SEARCH_PADDING_S = 2.0
_WORTH_MOVING = 6.0  # ln B: a signal's 3, and ln 20 for searching twenty times as long
_SAME_TRANSIENT_S = 0.6
_MOST_SEARCHES = 2  # the first may find a glitch


@dataclass(frozen=True, eq=False)
class StrainAnalysis:
    hypothesis: Hypothesis
    choices: Mapping[str, PriorChoice]
    segment: Segment
    band_hz: tuple[float | None, float | None]
    settings: Mapping[str, Any]
    may_lengthen: bool  # the segment, for the signal that is found

    def of(self, observation: Observation) -> tuple[Result, Observation]:
        """The result, and the observation with the detectors and the time that it used."""
        try:
            return self._located(observation)
        except UnusableDetectorError as error:
            if not observation.may_drop_detectors or len(observation.strains) == 1:
                name, gps = error.detector, observation.trigger_gps
                vetoes = [flag for flag in observation.strains[name].flags if flag.vetoes]
                message = " ".join([str(error), *flag_remarks(name, vetoes, gps)])
                raise InputError(message) from error
            return self.of(observation.without(error.detector, str(error).partition(". ")[0] + "."))

    def _located(self, observation: Observation) -> tuple[Result, Observation]:
        try:
            network = self._conditioned(observation)
        except GapError:
            # The time may be wrong, and the signal beside the gap. Any PSD from nearby serves the search.
            for offset_s in (-1.0, 1.0, -2.0, 2.0):
                with suppress(InputError):
                    nearby = self._conditioned(observation.moved_by(offset_s))
                    if beside := self._found_beside(observation, nearby, lambda: None):
                        return beside
                    break
            raise
        if count := self.settings["off_source"]:  # so that too little strain is refused before the analysis
            observation.off_source(network, self.segment, count)
        given = cache(lambda: self._tested(observation, network))
        return self._found_beside(observation, network, given) or (given(), observation)

    def _found_beside(
        self, observation: Observation, network: Network, given: Callable[[], Result | None]
    ) -> tuple[Result, Observation] | None:
        """`given` makes the result at the given time, which a coincidence elsewhere saves."""
        wide = self._widened(observation, network)
        masses = Distribution.chosen("total_mass", self._masses(network))
        for _search in range(_MOST_SEARCHES):
            announce("Looking to either side of the time")
            coincident_s, loudest_s = times_beside(
                self.hypothesis.search_templates(wide, (masses.lower, masses.upper)), wide
            )
            offset_s = coincident_s or loudest_s
            if not offset_s or (not coincident_s and _is_signal(given())):
                return None
            if coincident_s or _may_yield(given(), offset_s):
                moved = observation.moved_by(offset_s)
                try:
                    found = self._tested(moved, self._conditioned(moved))
                except InputError as error:
                    if coincident_s and isinstance(error, GapError) and not _is_signal(given()):
                        cause, _, mend = str(error).partition(". ")
                        where = f"for what lies at GPS {moved.trigger_gps:.2f}, beside the given time"
                        raise GapError(f"{cause}, {where}. {mend}", error.detector) from error
                else:
                    if _is_coherent(found) or (
                        _may_be_lone_signal(found) and _may_yield(given(), offset_s, found)
                    ):
                        return found, moved
            span_s = (offset_s - NEAR_TRIGGER_S, offset_s + NEAR_TRIGGER_S)
            wide = with_holes(wide, [Hole(name, *span_s) for name in wide.detectors])
        return None

    def _conditioned(self, observation: Observation) -> Network:
        network = condition_network(
            observation.strains, observation.spectra, observation.trigger_gps, self.segment, *self.band_hz
        )
        return replace(network, remarks=(*observation.remarks, *network.remarks))

    def _tested(self, observation: Observation, network: Network) -> Result:
        """Transients are taken out first, lest the fit go after them. It then shows what the holes cost."""
        choices = {**self.choices, "total_mass": self._masses(network)}
        seed, samples, keep_band = (
            self.settings["seed"],
            self.settings["samples"],
            self.band_hz[0] is not None,
        )
        transients = transients_away(network)
        cleaned = with_holes(network, transients)
        if self.may_lengthen and (longer := self._lengthened(observation, cleaned, choices)):
            return longer[0]._tested(observation, longer[1])
        settings = {**self.settings, "segment": vars(self.segment)}
        result = self.hypothesis.test(cleaned, choices, seed, keep_band, samples, settings)
        # Other fits are no guide to where a signal's power lies.
        if result.verdict in ("noise", "glitch") or not (crossed := crossings(cleaned, result.best_strain)):
            return result
        cleared = clear_of(network, transients, crossed)
        return self.hypothesis.test(cleared, choices, seed, keep_band, samples, settings)

    def _lengthened(
        self, observation: Observation, network: Network, choices: Mapping[str, PriorChoice]
    ) -> tuple[StrainAnalysis, Network] | None:
        """With the longest segment, up to what the signal needs, that leaves enough strain for the PSDs."""
        needed = self.hypothesis.needed_segment(network, choices)
        while needed and needed.duration_s > self.segment.duration_s:
            with suppress(InputError):
                analysis = replace(self, segment=needed, may_lengthen=False)
                return analysis, analysis._conditioned(observation)
            needed = replace(needed, duration_s=2.0 * int(needed.duration_s / 3))
        return None

    def _widened(self, observation: Observation, network: Network) -> Network:
        """The data for the search."""
        longer = replace(
            self.segment,
            duration_s=self.segment.duration_s + 2 * _SEARCH_PADDING_S,
            after_trigger_s=self.segment.after_trigger_s + _SEARCH_PADDING_S,
        )
        highest_hz = max(SEARCH_HIGHEST_HZ, 3 * network.band_hz[0])
        narrower = network.within(slice((network.frequencies_hz <= highest_hz).sum()))
        return cut_elsewhere(narrower, observation.strains, observation.trigger_gps, longer)

    def _masses(self, network: Network) -> PriorChoice:
        if "total_mass" in self.choices:
            return self.choices["total_mass"]
        return self.hypothesis.default_masses(network)


def _is_signal(given: Result | None) -> bool:
    return given is not None and given.verdict == "signal"


def _may_yield(given: Result | None, offset_s: float, found: Result | None = None) -> bool:
    """What one detector hears may be a glitch, so it displaces only noise, or a part of itself."""
    if given is None:
        return True
    # Another segment has another PSD, which moves ln B a little.
    if found and found.log_bayes_factor < 0.9 * given.log_bayes_factor:
        return False
    return given.verdict == "noise" or (given.verdict != "signal" and abs(offset_s) < _SAME_TRANSIENT_S)


def _may_be_lone_signal(found: Result) -> bool:
    """Even if it is called a glitch: the verdict is then about the thing that the model fits."""
    return found.verdict != "poor-fit" and not found.residual and found.log_bayes_factor > _WORTH_MOVING


def _is_coherent(found: Result) -> bool:
    heard = found.verdict in ("signal", "poor-fit") and found.log_bayes_factor > _WORTH_MOVING
    return heard and (found.log_coherence_ratio or 0.0) > CONFIRMING
