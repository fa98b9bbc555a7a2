"""What `infer` can test against data: a surrogate, the simulations themselves, or an approximant."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from wavesmith._util.arrays import ComplexArray
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.network import Network
from wavesmith.inference import planning
from wavesmith.inference.analysis.engine import analyse
from wavesmith.inference.analysis.trigger_search import family_bank
from wavesmith.inference.distributions import PriorChoice
from wavesmith.inference.priors import Prior
from wavesmith.inference.result import Result
from wavesmith.inference.summary import summarise
from wavesmith.likelihood.overlaps.exact import detector_strain, sample_at
from wavesmith.surrogate.model import Model, WaveformFamily
from wavesmith.surrogate.model_file import fingerprint


class Hypothesis(Protocol):
    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The parameters that can be given a prior."""

    @property
    def origin(self) -> dict[str, Any]:
        """Settings that say what was tested."""

    def first_segment(
        self, heaviest: float | None, f_min_hz: float | None, duration_s: float | None
    ) -> Segment:
        """Before the data are seen."""

    def needed_segment(self, network: Network, choices: Mapping[str, PriorChoice]) -> Segment | None:
        """For the signal that these data hold; None where the first one serves."""

    def signal_length_s(self, result: Result) -> float:
        """In band, at the light end of the posterior."""

    def default_masses(self, network: Network) -> tuple[float, float]: ...

    def search_templates(self, network: Network, masses: tuple[float, float]) -> Iterator[ComplexArray]:
        """A coarse bank on the network's frequencies, to find a signal's time."""

    def test(
        self,
        network: Network,
        choices: Mapping[str, PriorChoice],
        seed: int,
        keep_band: bool,
        samples: int,
        settings: Mapping[str, Any],
    ) -> Result: ...

    def signals(self, result: Result, count: int) -> ComplexArray:
        """What the detectors would record of the first `count` samples."""


class OfFamilies:
    """The planning of a hypothesis whose waveforms have a fixed length in units of their mass."""

    sources: Sequence[WaveformFamily]

    def first_segment(
        self, heaviest: float | None, f_min_hz: float | None, duration_s: float | None
    ) -> Segment:
        return planning.plan_segment(self.sources, heaviest, f_min_hz, duration_s)

    def needed_segment(self, network: Network, choices: Mapping[str, PriorChoice]) -> None:
        return None

    def signal_length_s(self, result: Result) -> float:
        return planning.signal_length_s(
            self.sources, result.parameters["total_mass"]["lower"], result.network.band_hz[0]
        )

    def default_masses(self, network: Network) -> tuple[float, float]:
        return planning.default_masses(self.sources, network)

    def search_templates(self, network: Network, masses: tuple[float, float]) -> Iterator[ComplexArray]:
        return family_bank(self.sources, network, masses)


@dataclass(frozen=True, eq=False)
class Surrogate(OfFamilies):
    model: Model
    path: Path | None = None

    @property
    def sources(self) -> Sequence[WaveformFamily]:  # type: ignore[override]
        return [self.model]

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return self.model.parameters

    @property
    def origin(self) -> dict[str, Any]:
        return {
            "model": self.path and str(self.path.absolute()),
            "model_sha256": fingerprint(self.model),
            "method": self.model.method,
        }

    def test(
        self,
        network: Network,
        choices: Mapping[str, PriorChoice],
        seed: int,
        keep_band: bool,
        samples: int,
        settings: Mapping[str, Any],
    ) -> Result:
        prior = Prior.chosen(self.model.space, choices)
        posterior = analyse(self.model, network, prior, seed, keep_band, samples)
        return summarise(posterior, self.model, prior, network, settings)

    def signals(self, result: Result, count: int) -> ComplexArray:
        samples = (sample_at(result.posterior, index) for index in range(count))
        return np.array([detector_strain(self.model, result.network, sample) for sample in samples])
