"""Running independent tasks in local processes or on a Dask cluster, through one interface."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import contextmanager
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith._util.extras import require
from wavesmith._util.parallel import process_pool, single_threaded, thread_count

Task = Callable[[], dict[str, Any]]

_MOST_BREAKAGES = 3


def run_tasks(
    tasks: Mapping[str, Task], workers: int | None, scheduler: str | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each task's key and outcome, as it finishes. A failure is an outcome: `{"error": why}`."""
    if (workers is not None and workers < 1) or (workers and scheduler):
        raise InputError("Give either --workers, 1 or more, or --scheduler.")
    waiting = dict(tasks)
    # A killed process breaks a whole local pool. The unfinished tasks go to a new one.
    for _ in range(_MOST_BREAKAGES):
        yield from _attempt(waiting, list(waiting), workers or thread_count(), scheduler)
    # What is left may itself be killing its worker, so each runs alone, and takes no other along.
    for key in list(waiting):
        yield from _attempt(waiting, [key], 1, scheduler)
        if key in waiting:
            yield key, {"error": "Its worker died each time. It may have run out of memory."}


def _attempt(
    waiting: dict[str, Task], keys: list[str], workers: int, scheduler: str | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Takes what finishes out of `waiting`."""
    if not keys:
        return
    with _executor(min(workers, len(keys)), scheduler) as executor:
        try:
            futures = {executor.submit(_guarded, waiting[key]): key for key in keys}
        except BrokenExecutor:
            return
        for future in as_completed(futures):
            # Tasks catch their own errors, so an exception here means that the worker was lost.
            if not future.cancelled() and future.exception() is None:
                del waiting[futures[future]]
                yield futures[future], future.result()


def _guarded(task: Task) -> dict[str, Any]:
    try:
        with single_threaded():
            return task()
    except Exception as error:  # one failed task must not end the others
        return {"error": str(error) if isinstance(error, InputError) else repr(error)}


@contextmanager
def _executor(workers: int, scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        with process_pool(workers) as pool:
            yield pool
        return
    require("distributed", "cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Start `dask scheduler`, and check its address."
        ) from error
    with client:
        yield client.get_executor(pure=False)
