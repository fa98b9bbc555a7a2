"""Spreading work that releases the interpreter lock (Numba, BLAS, FFTs) over the cores."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Returned = TypeVar("Returned")

_MOST_THREADS = 8  # the tasks are short: more threads only queue for the interpreter lock
_ALONE = ContextVar("one thread", default=False)


def thread_count() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS, which batch systems set."""
    if _ALONE.get():
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(asked) if asked.isdigit() else cores, _MOST_THREADS))


def thread_map(function: Callable[[Item], Returned], items: Iterable[Item]) -> list[Returned]:
    items = list(items)
    if thread_count() == 1 or len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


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
