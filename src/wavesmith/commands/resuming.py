"""Each finished task of a long job on disk, so that one that was cut short goes on where it was."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wavesmith import __version__
from wavesmith._util.arrays import RealArray
from wavesmith._util.progress import announce
from wavesmith._util.storage import write_json
from wavesmith.catalog.run import Run
from wavesmith.commands.workers import Task, run_tasks

_FORMAT_VERSION = 3


def task_key(described: Any, arrays: Iterable[RealArray]) -> str:
    """From everything that could change the task's outcome."""
    digest = hashlib.sha256(
        json.dumps([__version__, _FORMAT_VERSION, described], sort_keys=True, default=str).encode()
    )
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()[:24]


def arrays_of(run: Run) -> list[RealArray]:
    return [run.times, *run.modes.values()]


def resumed(
    tasks: Mapping[str, Task], folder: Path | None, noun: str, workers: int | None, scheduler: str | None
) -> dict[str, dict[str, Any]]:
    """Every task's outcome, in their order. Those in `folder` are not run again; a failure is never kept."""
    done = {key: outcome for key in tasks if folder and (outcome := _stored(folder / f"{key}.json"))}
    announce(f"Starting on {len(tasks) - len(done)} {noun}")
    for key, outcome in run_tasks(
        {key: task for key, task in tasks.items() if key not in done}, workers, scheduler
    ):
        done[key] = outcome
        if folder and "error" not in outcome:
            write_json(folder / f"{key}.json", _FORMAT_VERSION, {"outcome": outcome})
        announce(f"Finished {len(done)} of {len(tasks)} {noun}")
    return {key: done[key] for key in tasks}


def _stored(file: Path) -> dict[str, Any] | None:
    try:
        return json.loads(file.read_text(encoding="utf-8"))["outcome"]
    except OSError, ValueError, KeyError:
        return None
