"""Clocks, peak memory, and the tables that show them."""

import os
import subprocess
import sys
import time
import tracemalloc

import numpy as np

from wavesmith._util.parallel import thread_count, thread_map

# A child's peak memory starts at its parent's, so a small launcher stands between them.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def in_turns(*functions, repeats=9, calls=1):
    """Each one's median seconds a call. They take turns, so that a slow spell meets them all."""
    times = np.empty((repeats, len(functions)))
    for repeat, index in np.ndindex(times.shape):
        # BLAS's threads spin for a moment after a call, and would slow whoever comes next.
        time.sleep(0.15)
        functions[index]()
        start = time.perf_counter()
        for _ in range(calls):
            functions[index]()
        times[repeat, index] = (time.perf_counter() - start) / calls
    return np.median(times, axis=0).tolist()


def once(function):
    """The seconds of one call, and what it returned."""
    start = time.perf_counter()
    outcome = function()
    return time.perf_counter() - start, outcome


def fill(array):
    """The least that any code can do to memory, on all cores."""
    thread_map(lambda part: part.fill(2.0), np.array_split(array, thread_count()))


def allocated_bytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def process_cost(*arguments, **environment):
    """Wall seconds and peak bytes of `python ARGUMENTS`."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    printed = subprocess.check_output(line, text=True, env=os.environ | environment)
    return tuple(map(float, printed.split()))


def command_cost(*arguments, repeats=1, **environment):
    """Of a whole `wavesmith` command, imports included: the median seconds, and the peak bytes."""
    costs = np.array([process_cost("-m", "wavesmith", *arguments, **environment) for _ in range(repeats)])
    return float(np.median(costs[:, 0])), float(costs[:, 1].max())


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def size(count_bytes):
    scale, unit = (
        (2**30, "GiB") if count_bytes >= 1e9 else (2**20, "MiB") if count_bytes >= 1e6 else (2**10, "KiB")
    )
    return f"{count_bytes / scale:.3g} {unit}"


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def feature_header(last="Peer"):
    header("Work", "Command", "Its peak memory", "In Python", last)


def feature_row(work, command=None, function=None, last="", repeats=1, **environment):
    """Returns what `function` did. `last` is text, or makes it from the command's seconds."""
    command_s, peak = command_cost(*command, repeats=repeats, **environment) if command else (None, None)
    seconds, outcomes = (
        zip(*(once(function) for _ in range(repeats)), strict=True) if function else ([0], [None])
    )
    python_s = float(np.median(seconds))
    cells = (
        show(value) if value else ""
        for show, value in ((duration, command_s), (size, peak), (duration, python_s))
    )
    row(work, *cells, last(command_s) if callable(last) else last)
    return outcomes[-1]
