"""`infer`: a model, a catalog, one run or an approximant, against detector data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wavesmith._util.progress import announce
from wavesmith.commands.repeating import infer_command
from wavesmith.commands.requests import DataRequest, SamplingRequest, tested
from wavesmith.inference.analysis.engine import DEFAULT_SAMPLES
from wavesmith.inference.choosing import hypothesis_for
from wavesmith.inference.distributions import PriorChoice
from wavesmith.inference.priors import PriorChoices
from wavesmith.inference.result import Result, check_result_folder

if TYPE_CHECKING:
    from wavesmith.catalog.collection import Catalog
    from wavesmith.catalog.run import Run
    from wavesmith.surrogate.model import Model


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
    data = DataRequest(event, time, strain, psd, detectors, f_min, f_max, duration, like)
    sampling = SamplingRequest(mass, distance, priors or {}, seed, samples, off_source)
    data.check_not_replaced([output])
    hypothesis = hypothesis_for(model, parameters, f_ref)
    result = tested(hypothesis, data, sampling)
    result = replace(result, command=infer_command(result.settings, output))

    if output is not None:
        result.save(output)
        if report:
            from wavesmith.report.inference import write_report

            announce("Drawing the report")
            write_report(result, Path(output), hypothesis.signals(result, count=60), data.earlier)
    return result
