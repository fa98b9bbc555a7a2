"""`weigh`'s keywords."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wavesmith._util.errors import InputError
from wavesmith._util.storage import check_output_folder
from wavesmith.commands.repeating import command_line, file_options
from wavesmith.commands.requests import DataRequest, SamplingRequest
from wavesmith.commands.weighing.one_event import weigh_one
from wavesmith.commands.weighing.sides import Sides
from wavesmith.detector.observation import describe_inputs
from wavesmith.inference.analysis.engine import DEFAULT_SAMPLES
from wavesmith.inference.distributions import PriorChoice
from wavesmith.inference.priors import PriorChoices
from wavesmith.inference.result import Result
from wavesmith.inference.weighing.outcome import SIDES, Weighing, check_weighing_folder
from wavesmith.surrogate.model import Model

if TYPE_CHECKING:
    from wavesmith.catalog.collection import Catalog
    from wavesmith.catalog.run import Run


def weigh(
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
    parameters: Sequence[str] | None = None,
    rival: Sequence[Model | str | Path] | Model | str | Path = (),
    events: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    output: str | Path | None = None,
    report: bool = True,
) -> Weighing | dict[str, Any]:
    """Is it this model's source, or two black holes? docs/weighing.md explains every keyword.

    With `events`, it returns what summary.json holds: the ranked `events`, and those that `failed`.
    """
    folder = None if output is None else Path(output)
    data = DataRequest(event, time, strain, psd, detectors, f_min, f_max, duration, like)
    sampling = SamplingRequest(mass, distance, priors or {}, seed, samples)
    if events is None and (workers is not None or scheduler is not None):
        raise InputError("--workers and --scheduler are for --events. One event uses every core by itself.")
    if events is not None and any(each is not None for each in (event, time, like)):
        raise InputError("--events gives the names and the times. Leave out --event, --time and --like.")
    if folder and events is None:
        check_weighing_folder(folder)
        data.check_not_replaced(folder / each for each in SIDES.values())
    elif folder:
        check_output_folder(folder, "ranking")

    def opened() -> tuple[Sides, dict[str, Any]]:
        sides = Sides.of(model, rival, parameters, f_ref, folder)
        names = [each.origin["model"] or "MODEL" for each in (sides.model, *sides.rivals)]
        return sides, {
            "model": names[0],
            "rivals": names[1:],
            "f_ref": f_ref,
            "seed": seed,
            "samples": samples,
        }

    if events is None:
        sides, settings = opened()
        return weigh_one(sides, data, sampling, settings, folder, report)

    from wavesmith.commands.weighing.event_table import read_events
    from wavesmith.commands.weighing.many_events import save_ranking, weigh_many

    rows, unused = read_events(Path(events), data)
    sides, settings = opened()
    summary = weigh_many(sides, rows, sampling, settings, folder, report, (workers, scheduler))
    if unused:
        summary["remarks"] = [
            *summary["remarks"],
            f"These columns of the table were not used: {', '.join(unused)}.",
        ]
    options = {
        "events": Path(events).absolute(),
        "strain": file_options(describe_inputs(strain or {})),
        "psd": file_options(describe_inputs(psd or {})),
        "detectors": detectors and (detectors if isinstance(detectors, str) else ",".join(detectors)),
        "prior": [f"{name}={_prior_text(each)}" for name, each in sampling.choices.items()],
        "f-min": f_min,
        "f-max": f_max,
        "duration": duration,
        "f-ref": f_ref,
        "parameters": ",".join(sides.model.origin.get("parameters", ())) or None,
        "rival": settings["rivals"][1:],
        "samples": samples,
        "seed": seed,
    }
    summary["command"] = command_line("weigh", [settings["model"]], output, options)
    if folder:
        save_ranking(summary, folder, report)
    return summary


def _prior_text(choice: PriorChoice) -> str:
    parts = choice if isinstance(choice, tuple | list) else [choice]
    return ",".join(str(each) if isinstance(each, str | int | float) else "DENSITY" for each in parts)
