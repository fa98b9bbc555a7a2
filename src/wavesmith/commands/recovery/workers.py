"""Running independent tasks in local processes or on a Dask cluster, through one interface."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import contextmanager
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith._util.extras import require
from wavesmith._util.parallel import single_threaded, thread_count

Task = Callable[[], dict[str, Any]]

_MOST_BREAKAGES = 3
_WATCH_EVERY_S = 0.2
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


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


def _end_with_parent(parent: int) -> None:
    """A parent that is killed cannot end its workers, so each watches for being orphaned."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_EVERY_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _executor(workers: int, scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        # Unlike the standard pool, loky's does not run the user's script again in each worker.
        from loky import ProcessPoolExecutor

        pool = ProcessPoolExecutor(
            workers, timeout=10, env=_ONE_THREAD, initializer=_end_with_parent, initargs=(os.getpid(),)
        )
        try:
            yield pool
        finally:
            pool.shutdown(kill_workers=True)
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
