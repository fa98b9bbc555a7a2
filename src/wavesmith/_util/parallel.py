"""Spreading work over the cores: in threads where it releases the interpreter lock, else in processes."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_MOST_THREADS = 8  # the tasks are short: more threads only queue for the interpreter lock
_ALONE = ContextVar("one thread", default=False)
_WATCH_EVERY_S = 0.2
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_WORKER_GROWTH = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}  # bytes; loky takes our libraries' caches for a leak


def thread_count() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS, which batch systems set."""
    if _ALONE.get():
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(asked) if asked.isdigit() else cores, _MOST_THREADS))


def thread_map[Item, Returned](function: Callable[[Item], Returned], items: Iterable[Item]) -> list[Returned]:
    items = list(items)
    if thread_count() == 1 or len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


@contextmanager
def process_pool(workers: int, silent: bool = False) -> Iterator[Executor]:
    """Unlike the standard pool, loky's does not run the user's script again in each worker."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        workers,
        timeout=10,
        env=_ONE_THREAD | _WORKER_GROWTH,
        initializer=_end_with_parent,
        initargs=(os.getpid(), silent),
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _end_with_parent(parent: int, silent: bool) -> None:
    """A parent that is killed cannot end its workers, so each watches for being orphaned."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_EVERY_S)
        os._exit(1)

    if silent:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def single_threaded() -> Iterator[None]:
    """For a worker that is one of many, and must not take its neighbours' cores."""
    token = _ALONE.set(True)
    try:
        with own_threads():
            yield
    finally:
        _ALONE.reset(token)


def own_threads() -> AbstractContextManager[object]:
    """Keep BLAS to one thread: its idle threads spin against ours, and its sums depend on their number."""
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _libraries(modules_imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings a new one."""
    return ThreadpoolController()
