"""The same posterior from Bilby's fastest samplers. `bilby_sampling` runs each."""

import json
import os
import signal
import subprocess
import sys

from benchmarks.common import GW190521, event_options
from benchmarks.speed.bilby_sampling import LIMIT_S, SETTINGS
from benchmarks.speed.timing import command_cost, duration, header, row


def measure(inputs):
    model, result = inputs.model("stand-in"), inputs.folder / "result"
    ours_s, _ = command_cost("infer", model, "-o", result, "--no-report", *event_options(GW190521), repeats=7)
    ours = json.loads((result / "summary.json").read_text())
    header("Sampler", "Time", "Over wavesmith's", "Likelihood calls", "Samples", "ln B")
    _row("`wavesmith infer`", ours_s, ours_s, ours | {"samples": ours["effective_samples"]})
    for sampler in SETTINGS:
        (folder := inputs.folder / sampler).mkdir()
        line = [sys.executable, "-m", "benchmarks.speed.bilby_sampling", sampler, model, folder]
        # Its workers are processes, and their threads would only fight.
        run = subprocess.run(line, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        if run.returncode == -signal.SIGKILL:
            row(sampler, f"stopped at {LIMIT_S} s", f"over {LIMIT_S / ours_s:.0f}", "", "", "")
        elif run.returncode:
            raise RuntimeError(f"{sampler} failed:\n{run.stderr[-2000:]}")
        else:
            theirs = json.loads((folder / "outcome.json").read_text())
            _row(sampler, theirs["seconds"], ours_s, theirs)


def _row(name, seconds, ours_s, outcome):
    evidence = "{log_bayes_factor:.2f} +/- {log_bayes_factor_error:.2f}".format(**outcome)
    counts = (f"{outcome[key]:,}" for key in ("likelihood_evaluations", "samples"))
    row(name, duration(seconds), f"{seconds / ours_s:.0f}", *counts, evidence)
