"""Weighing every event of a table, and ranking them."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.storage import SUMMARY_NAME, write_json
from wavesmith.commands.requests import DataRequest, SamplingRequest
from wavesmith.commands.resuming import arrays_of, resumed, task_key
from wavesmith.commands.weighing.event_table import EventRow
from wavesmith.commands.weighing.one_event import weigh_one
from wavesmith.commands.weighing.sides import Sides
from wavesmith.detector.observation import describe_inputs
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.result import FORMAT_VERSION

_KEPT = (
    "verdict",
    "log_bayes_factor",
    "log_bayes_factor_error",
    "log_bayes_factor_range",
    "sides",
    "converged",
    "synthetic",
    "caveats",
)


def weigh_many(
    sides: Sides,
    rows: list[EventRow],
    sampling: SamplingRequest,
    settings: Mapping[str, Any],
    folder: Path | None,
    report: bool,
    pool: tuple[int | None, str | None],
) -> dict[str, Any]:
    """`pool` holds the number of workers, and the scheduler's address."""
    if any(isinstance(key, tuple) for key in sampling.choices):
        raise InputError(
            "--events takes no joint prior, since a job that resumes could not tell if it has changed."
        )
    priors = {
        name: Distribution.chosen(name, each).described() if _is_function(each) else each
        for name, each in sampling.choices.items()
    }
    origins = [each.origin for each in (sides.model, *sides.rivals)]
    common = [origins, settings, priors, sampling.seed, sampling.samples, report]
    keyed, tasks = {}, {}
    for row in rows:
        if isinstance(row.data, DataRequest):
            key = task_key([common, row.name, _described(row.data)], _arrays(sides, row.data))
            own = folder and folder / "events" / row.folder_name
            if folder and own and not _is_current(own, key):
                (folder / "finished" / f"{key}.json").unlink(missing_ok=True)
            keyed[row.name] = key
            tasks[key] = partial(
                _weighed, sides, row.data, sampling, {**settings, "key": key, "name": row.name}, own, report
            )
    outcomes = resumed(tasks, folder and folder / "finished", "events", *pool)
    events: list[dict[str, Any]] = [
        {"event": row.name, "folder": f"events/{row.folder_name}"}
        | (outcomes[keyed[row.name]] if row.name in keyed else {"error": row.data})
        for row in rows
    ]
    weighed = [each for each in events if "error" not in each]
    # A Bayes factor between two fits to a glitch, or to noise, says nothing: such events come last.
    weighed.sort(
        key=lambda each: (
            all(side["verdict"] != "signal" for side in each["sides"]),
            -each["log_bayes_factor"],
        )
    )
    return {
        "kind": "ranking",
        "synthetic": any(each["synthetic"] for each in weighed),
        "events": weighed,
        "failed": [each for each in events if "error" in each],
        "remarks": sides.remarks,
        "settings": dict(settings),
    }


def save_ranking(summary: Mapping[str, Any], folder: Path, report: bool) -> None:
    write_json(folder / SUMMARY_NAME, FORMAT_VERSION, summary)
    if report:
        from wavesmith.report.weighing import write_ranking

        write_ranking(summary, folder)


def _weighed(*arguments: Any) -> dict[str, Any]:
    summary = weigh_one(*arguments).summary
    return {key: summary[key] for key in _KEPT} | {"time": summary["settings"]["time"]}


def _is_function(choice: Any) -> bool:
    return hasattr(choice, "prob") or (isinstance(choice, tuple | list) and callable(choice[-1]))


def _is_current(own: Path, key: str) -> bool:
    """Whether the event's folder still holds what these settings gave, and not a later job's."""
    return (own / SUMMARY_NAME).is_file() and key.encode() in (own / SUMMARY_NAME).read_bytes()


def _described(data: DataRequest) -> dict[str, Any]:
    """With the files' contents in place of their names."""
    described = {name: each for name, each in vars(data).items() if name not in ("strain", "psd")}
    for kind in ("strain", "psd"):
        for name, files in describe_inputs(getattr(data, kind) or {}).items():
            described[f"{kind} {name}"] = [
                _digest(Path(each)) for each in ([files] if isinstance(files, str) else files or ())
            ]
    return described


def _digest(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:  # the event's own task reports it
        return str(file)


def _arrays(sides: Sides, data: DataRequest) -> Iterator[RealArray]:
    """Of whatever has no fingerprint: runs that are used as they are, and series given in Python."""
    for side in (sides.model, *sides.rivals):
        for run in getattr(side, "catalog", ()):
            yield from arrays_of(run)
    for given in (*(data.strain or {}).values(), *(data.psd or {}).values()):
        yield from (getattr(given, name) for name in ("samples", "density", "value") if hasattr(given, name))
