"""`infer`: a model, a catalog, one run or an approximant, against detector data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wavesmith._util.errors import InputError
from wavesmith._util.parallel import own_threads
from wavesmith._util.progress import announce
from wavesmith.commands.repeating import infer_command
from wavesmith.detector.conditioning.inpainting import with_holes
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.conditioning.transients import transients_away
from wavesmith.detector.network import Network
from wavesmith.detector.observation import Observation
from wavesmith.inference.analysis.engine import DEFAULT_SAMPLES
from wavesmith.inference.choosing import hypothesis_for
from wavesmith.inference.distributions import Distribution, PriorChoice
from wavesmith.inference.hypotheses import Hypothesis
from wavesmith.inference.planning import short_segment_remarks
from wavesmith.inference.priors import ISOTROPIC, PriorChoices
from wavesmith.inference.result import Result, check_result_folder, load_result
from wavesmith.inference.strain_analysis import StrainAnalysis

if TYPE_CHECKING:
    from wavesmith.catalog.collection import Catalog
    from wavesmith.catalog.run import Run
    from wavesmith.surrogate.model import Model

_OFF_SOURCE_SAMPLES = 500
_MOST_SAMPLES = 200_000


def infer(
    model: Model | Catalog | Run | str | Path,
    *,
    event: str | None = None,
    time: float | None = None,
    strain: Mapping[str, Any] | None = None,
    psd: Mapping[str, Any] | None = None,
    detectors: Sequence[str] | None = None,
    mass: PriorChoice | None = None,
    distance: PriorChoice | None = None,
    priors: PriorChoices | None = None,
    f_min: float | None = None,
    f_max: float | None = None,
    duration: float | None = None,
    f_ref: float | None = None,
    seed: int = 0,
    samples: int = DEFAULT_SAMPLES,
    like: Result | str | Path | None = None,
    off_source: int = 0,
    parameters: Sequence[str] | None = None,
    output: str | Path | None = None,
    report: bool = True,
) -> Result:
    """A verdict, the posterior and the Bayes factor. docs/inference.md explains every keyword.

    `mass` is the detector-frame total mass in solar masses, `distance` is in Mpc, frequencies are in Hz,
    and `time` and `duration` are in seconds. With `output`, the result and its report are saved there.
    """
    if output is not None:
        check_result_folder(Path(output))
    if seed < 0 or off_source < 0 or not 100 <= samples <= _MOST_SAMPLES:
        raise InputError(
            f"--seed and --off-source must not be negative, and --samples must be 100 to {_MOST_SAMPLES}."
        )
    hypothesis = hypothesis_for(model, parameters, f_ref)
    choices = _named_priors(mass, distance, priors or {})
    like_folder = None if like is None or isinstance(like, Result) else Path(like)
    earlier = like if like is None or isinstance(like, Result) else load_result(like)

    settings = {
        **hypothesis.origin,
        "like": like_folder and str(like_folder.absolute()),
        "band_was_given": f_min is not None,
        "seed": seed,
        "samples": samples,
        "off_source": off_source,
    }
    observation: Observation | None
    with own_threads():
        if earlier is None:
            observation = Observation.gather(event, time, strain, psd, detectors)
            segment = hypothesis.first_segment(_heaviest(choices), f_min, duration)
            settings |= observation.origin
            analysis = StrainAnalysis(
                hypothesis, choices, segment, (f_min, f_max), settings, duration is None
            )
            result, observation = analysis.of(observation)
        else:
            if any(
                each is not None for each in (event, time, strain, psd, detectors, f_min, f_max, duration)
            ):
                raise InputError(
                    "--like brings the data, the PSDs, the band and the duration. Leave those options out."
                )
            if output is not None and like_folder and Path(output).resolve() == like_folder.resolve():
                raise InputError(f"{output}: is the result named by --like. Choose another output folder.")
            choices = _shared_priors(earlier, hypothesis, choices) | choices
            segment = Segment(**earlier.settings["segment"])
            settings |= {key: earlier.settings[key] for key in ("event", "strain", "psd", "segment")}
            observation = _observed_again(earlier) if off_source else None
            if observation:  # so that too little strain is refused before the analysis
                observation.off_source(earlier.network, segment, off_source)
            result = hypothesis.test(earlier.network, choices, seed, True, samples, settings)
        segment = Segment(**result.settings["segment"])
        if result.verdict != "noise":
            result.remarks.extend(
                short_segment_remarks(hypothesis.signal_length_s(result), segment, duration is not None)
            )
        if observation and off_source:
            networks = observation.off_source(result.network, segment, off_source)
            choices = {"total_mass": result.settings["mass"]} | choices
            result = replace(result, off_source=_off_source(hypothesis, networks, choices, seed))
    result = replace(result, command=infer_command(result.settings, output))

    if output is not None:
        result.save(output)
        if report:
            from wavesmith.report.inference import write_report

            announce("Drawing the report")
            write_report(result, Path(output), hypothesis.signals(result, count=60), earlier)
    return result


def _named_priors(
    mass: PriorChoice, distance: PriorChoice, others: Mapping[str, PriorChoice]
) -> dict[str, PriorChoice]:
    given = {"total_mass": mass, "luminosity_distance": distance}
    for name, choice in given.items():
        if choice is not None and name in others:
            raise InputError(f"The prior on {name} is given twice. Keep one.")
    return {name: choice for name, choice in given.items() if choice is not None} | dict(others)


def _heaviest(choices: Mapping[str, PriorChoice]) -> float | None:
    return Distribution.chosen("total_mass", choices["total_mass"]).upper if "total_mass" in choices else None


def _shared_priors(earlier: Result, hypothesis: Hypothesis, given: PriorChoices) -> dict[str, PriorChoice]:
    """Mass, distance and angles, and a parameter of the same name where this model covers its range."""
    everywhere = dict.fromkeys(("total_mass", "luminosity_distance", *ISOTROPIC), (-math.inf, math.inf))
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
