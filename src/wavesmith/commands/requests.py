"""What `infer` and `weigh` are asked for, and how a hypothesis is then tested on those data."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith._util.parallel import own_threads
from wavesmith._util.progress import announce
from wavesmith.detector.conditioning.inpainting import with_holes
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.conditioning.transients import transients_away
from wavesmith.detector.network import Network
from wavesmith.detector.observation import Observation
from wavesmith.inference.analysis.engine import DEFAULT_SAMPLES
from wavesmith.inference.distributions import Distribution, PriorChoice
from wavesmith.inference.hypotheses import Hypothesis
from wavesmith.inference.planning import short_segment_remarks
from wavesmith.inference.priors import SHARED, PriorChoices
from wavesmith.inference.result import Result, load_result
from wavesmith.inference.strain_analysis import StrainAnalysis

_OFF_SOURCE_SAMPLES = 500
_MOST_SAMPLES = 200_000


@dataclass(frozen=True, eq=False)
class DataRequest:
    event: str | None = None
    time: float | None = None
    strain: Mapping[str, Any] | None = None
    psd: Mapping[str, Any] | None = None
    detectors: Sequence[str] | None = None
    f_min: float | None = None
    f_max: float | None = None
    duration: float | None = None
    like: Result | str | Path | None = None

    def __post_init__(self) -> None:
        if self.like is not None and any(
            each is not None for name, each in vars(self).items() if name != "like"
        ):
            raise InputError(
                "--like brings the data, the PSDs, the band and the duration. Leave those options out."
            )

    @cached_property
    def earlier(self) -> Result | None:
        return self.like if self.like is None or isinstance(self.like, Result) else load_result(self.like)

    @property
    def like_folder(self) -> Path | None:
        return Path(self.like).absolute() if isinstance(self.like, str | Path) else None

    def check_not_replaced(self, outputs: Iterable[str | Path | None]) -> None:
        for output in outputs:
            if (
                output is not None
                and self.like_folder
                and Path(output).resolve() == self.like_folder.resolve()
            ):
                raise InputError(f"{output}: is the result named by --like. Choose another output folder.")


@dataclass(frozen=True, eq=False)
class SamplingRequest:
    mass: PriorChoice | None = None
    distance: PriorChoice | None = None
    priors: PriorChoices = field(default_factory=dict)
    seed: int = 0
    samples: int = DEFAULT_SAMPLES
    off_source: int = 0

    def __post_init__(self) -> None:
        if self.seed < 0 or self.off_source < 0 or not 100 <= self.samples <= _MOST_SAMPLES:
            raise InputError(
                f"--seed and --off-source must not be negative, and --samples must be 100 to {_MOST_SAMPLES}."
            )
        if twice := set(self._named) & set(self.priors):
            raise InputError(f"The prior on {min(twice)} is given twice. Keep one.")

    @property
    def choices(self) -> dict[Any, PriorChoice]:
        return self._named | dict(self.priors)

    @property
    def _named(self) -> dict[str, PriorChoice]:
        given = {"total_mass": self.mass, "luminosity_distance": self.distance}
        return {name: choice for name, choice in given.items() if choice is not None}


def tested(hypothesis: Hypothesis, data: DataRequest, sampling: SamplingRequest) -> Result:
    choices, earlier, off_source = sampling.choices, data.earlier, sampling.off_source
    settings = {
        **hypothesis.origin,
        "like": data.like_folder and str(data.like_folder),
        "band_was_given": data.f_min is not None,
        "seed": sampling.seed,
        "samples": sampling.samples,
        "off_source": off_source,
    }
    observation: Observation | None
    with own_threads():
        if earlier is None:
            observation = Observation.gather(data.event, data.time, data.strain, data.psd, data.detectors)
            segment = hypothesis.first_segment(_heaviest(choices), data.f_min, data.duration)
            band_hz, settings = (data.f_min, data.f_max), settings | observation.origin
            analysis = StrainAnalysis(hypothesis, choices, segment, band_hz, settings, data.duration is None)
            result, observation = analysis.of(observation)
        else:
            choices = _shared_priors(earlier, hypothesis, choices) | choices
            settings |= {key: earlier.settings[key] for key in ("event", "strain", "psd", "segment")}
            observation = _observed_again(earlier) if off_source else None
            if observation:  # so that too little strain is refused before the analysis
                observation.off_source(earlier.network, Segment(**earlier.settings["segment"]), off_source)
            result = hypothesis.test(
                earlier.network, choices, sampling.seed, True, sampling.samples, settings
            )
        segment = Segment(**result.settings["segment"])
        if result.verdict != "noise":
            length_s = hypothesis.signal_length_s(result)
            result.remarks.extend(short_segment_remarks(length_s, segment, data.duration is not None))
        if observation and off_source:
            networks = observation.off_source(result.network, segment, off_source)
            choices = {"total_mass": result.settings["mass"]} | choices
            result = replace(result, off_source=_off_source(hypothesis, networks, choices, sampling.seed))
    return result


def _heaviest(choices: Mapping[str, PriorChoice]) -> float | None:
    return Distribution.chosen("total_mass", choices["total_mass"]).upper if "total_mass" in choices else None


def _shared_priors(earlier: Result, hypothesis: Hypothesis, given: PriorChoices) -> dict[str, PriorChoice]:
    """Mass, distance and angles, and a parameter of the same name where this model covers its range."""
    everywhere = dict.fromkeys(SHARED, (-math.inf, math.inf))
    covered = hypothesis.ranges | everywhere
    for names in map(tuple, earlier.settings.get("joint_priors", ())):
        if names not in given and set(names) <= set(covered):
            raise InputError(
                f"The --like result has a joint prior on {', '.join(names)}, which no file can hold. "
                f"Give it again, as priors={{{names}: density}}."
            )
    return {
        name: Distribution.from_description(name, stored)
        for name, stored in earlier.settings["priors"].items()
        if name in covered and covered[name][0] <= stored["lower"] and stored["upper"] <= covered[name][1]
    }


def _observed_again(earlier: Result) -> Observation:
    event, files = earlier.settings["event"], earlier.settings["strain"]
    if not event and not (files and all(files.values())):
        raise InputError(
            "--off-source needs the strain files, and the --like result was not made from files."
        )
    return Observation.gather(
        event, earlier.network.trigger_gps, None if event else files, None, earlier.network.detectors
    )


def _off_source(
    hypothesis: Hypothesis, networks: list[Network], choices: dict[str, PriorChoice], seed: int
) -> list[dict[str, Any]]:
    rows = []
    for index, network in enumerate(networks):
        announce(f"Off-source stretch {index + 1} of {len(networks)}")
        network = with_holes(network, transients_away(network))
        result = hypothesis.test(network, choices, seed + 1 + index, True, _OFF_SOURCE_SAMPLES, {})
        kept = ("verdict", "log_bayes_factor", "log_bayes_factor_error", "best_snr", "converged")
        rows.append({"time": network.trigger_gps, **{key: result.summary[key] for key in kept}})
    return rows
