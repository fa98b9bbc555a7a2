"""cogwheel on a result's data, until it has 5,000 effective samples. It runs in an environment of its own.

Usage: COGWHEEL_PYTHON cogwheel_peer.py RESULT_FOLDER
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from cogwheel import data, posterior, sampling

folder = Path(sys.argv[1])
settings, stored = json.loads((folder / "summary.json").read_text())["settings"], np.load(folder / "data.npz")
duration, before_s = settings["duration"], settings["duration"] - 2
frequencies = np.arange(round(512 * duration) + 1) / duration
kept = stored["frequencies_hz"] <= 512
bins = np.rint(stored["frequencies_hz"][kept] * duration).astype(int)
strain = np.zeros((len(settings["detectors"]), len(frequencies)), complex)
whitener = np.zeros(strain.shape)
strain[:, bins] = stored["strain"][:, kept] * np.exp(-2j * np.pi * frequencies[bins] * before_s)
whitener[:, bins] = stored["psd"][:, kept] ** -0.5
names = "".join(name[0] for name in settings["detectors"])
event = data.EventData("event", frequencies, strain, whitener, names, settings["time"], before_s)

# It is told where the masses lie, which wavesmith must find.
problem = posterior.Posterior.from_event(
    event,
    105.0,
    "IMRPhenomXPHM",
    "IntrinsicLVCPrior",
    prior_kwargs={"q_min": 1 / 6},
    ref_wf_finder_kwargs={"f_ref": 20.0, "time_range": (-0.1, 0.1), "mchirp_range": (45.0, 175.0)},
)
# Its default stopping rule would explore for longer than 5,000 effective samples need.
sampler = sampling.Nautilus(
    problem, run_kwargs={"n_live": 1000, "n_eff": 5000, "f_live": 0.25, "verbose": False}
)
with tempfile.TemporaryDirectory() as scratch:
    sampler.run_kwargs["filepath"] = str(Path(scratch) / "checkpoint.hdf5")
    sampler._run()  # its public `run` adds a profiler, which would slow it
print(
    f"cogwheel: {sampler.sampler.n_eff:.0f} effective samples, {sampler.sampler.n_like} likelihoods",
    file=sys.stderr,
)
