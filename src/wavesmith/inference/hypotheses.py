"""What `infer` can test against data: a surrogate here, or the simulations themselves in `simulations`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from wavesmith._util.arrays import ComplexArray
from wavesmith._util.errors import InputError
from wavesmith.detector.network import Network
from wavesmith.inference.analysis.engine import analyse
from wavesmith.inference.distributions import PriorChoice
from wavesmith.inference.priors import Prior
from wavesmith.inference.result import Result
from wavesmith.inference.summary import summarise
from wavesmith.likelihood.overlaps.exact import detector_strain, sample_at
from wavesmith.surrogate.model import Model, WaveformFamily
from wavesmith.surrogate.model_file import fingerprint, is_model, load_model


class Hypothesis(Protocol):
    @property
    def sources(self) -> Sequence[WaveformFamily]: ...

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The parameters that can be given a prior."""

    @property
    def origin(self) -> dict[str, Any]:
        """Settings that say what was tested."""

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


@dataclass(frozen=True, eq=False)
class Surrogate:
    model: Model
    path: Path | None = None

    @property
    def sources(self) -> Sequence[WaveformFamily]:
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


def hypothesis_for(given: Any, parameters: Sequence[str] | None) -> Hypothesis:
    path = Path(given) if isinstance(given, str | Path) else None
    if isinstance(given, Model) or (path and is_model(path)):
        if parameters:
            raise InputError("--parameters is for inference on a catalog. A model already has its own.")
        return Surrogate(load_model(path) if path else given, path)
    from wavesmith.inference.run_hypothesis import Simulations  # the readers are slow to import

    return Simulations.of(path or given, parameters)
