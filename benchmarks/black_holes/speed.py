"""The whole command with IMRPhenomXPHM, in LAL calls, and beside cogwheel.

Usage: python -m benchmarks.black_holes.speed [COGWHEEL_PYTHON]
"""

import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import lal
import lalsimulation
import numpy as np
import psutil

import wavesmith as ws
from benchmarks.common import GW150914, GW190521, event_options
from benchmarks.speed.timing import duration, header, in_turns, once, row, size

SEEDS = 5


def lal_call_s():
    """IMRPhenomXPHM at 256 frequencies, for a precessing binary like GW190521."""
    frequencies = lal.CreateREAL8Vector(256)
    frequencies.data = np.geomspace(11, 512, 256)
    bodies = (150 * lal.MSUN_SI, 100 * lal.MSUN_SI, 0.4, 0.2, 0.1, -0.3, 0.3, -0.2)
    arguments = (0.3, *bodies, 20.0, 1e9 * lal.PC_SI, 0.9, None, lalsimulation.IMRPhenomXPHM, frequencies)
    return in_turns(lambda: lalsimulation.SimInspiralChooseFDWaveformSequence(*arguments), calls=100)[0]


def command(*arguments):
    """Wall seconds, and the peak bytes of the command together with its workers."""
    start, peaks = time.perf_counter(), [0]
    child = subprocess.Popen(
        [sys.executable, "-m", "wavesmith", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    process = psutil.Process(child.pid)

    def watch():
        while process.is_running():
            try:
                peaks.append(sum(each.memory_info().rss for each in [process, *process.children()]))
            except psutil.Error:
                return
            time.sleep(0.25)

    threading.Thread(target=watch, daemon=True).start()
    assert child.wait() == 0
    return time.perf_counter() - start, max(peaks)


def main(cogwheel_python):
    medians = {}
    header("Event", "Command: median (range)", "In LAL calls", "Peak memory", "In Python", "Waveforms")
    with tempfile.TemporaryDirectory() as folder:
        for name, event in (("GW150914", GW150914), ("GW190521", GW190521)):
            line = ("infer", "IMRPhenomXPHM", *event_options(event), "--no-report", "-o", folder)
            python_s, result = [once(lambda: ws.infer("IMRPhenomXPHM", **event)) for _ in range(2)][-1]  # noqa: B023
            # The machine's speed drifts, so the unit is timed beside each run.
            runs = [(lal_call_s(), *command(*line, "--seed", seed), lal_call_s()) for seed in range(SEEDS)]
            before_s, seconds, peaks, after_s = np.transpose(runs)
            calls = 2 * seconds / (before_s + after_s)
            medians[name] = np.median(seconds)
            row(
                name,
                f"{medians[name]:.1f} s ({seconds.min():.1f} to {seconds.max():.1f})",
                f"{np.median(calls):.0f} (at most {calls.max():.0f}), of {duration(np.median(before_s))}",
                size(peaks.max()),
                duration(python_s),
                str(result.settings["waveforms"]),
            )
        if cogwheel_python:
            script = Path(__file__).with_name("cogwheel_peer.py")
            peer_s, _ = once(lambda: subprocess.run([cogwheel_python, "-P", script, folder], check=True))
            print(f"cogwheel on GW190521: {peer_s:.0f} s, {peer_s / medians['GW190521']:.0f} times as long.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
