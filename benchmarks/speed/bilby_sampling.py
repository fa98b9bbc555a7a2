"""One run of Bilby on the stand-in model and GW190521, with distance and time marginalised.

Usage: python -m benchmarks.speed.bilby_sampling SAMPLER MODEL.h5 FOLDER

Every choice favours Bilby. It gets every core, data at 1024 Hz, and wavesmith's waveforms, which are faster
than the paper's. Its clock leaves out imports, its distance table, and the recovery of distance and time.
"""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

import bilby

import wavesmith as ws
from benchmarks.common import GW190521, interferometers
from wavesmith.interop import bilby as bridge

LIMIT_S = 1800
# Each aims at 5,000 effective samples and an error of 0.1 in ln B.
SETTINGS = {
    "pocomc": {"n_total": 5000, "n_evidence": 5000, "n_effective": 1024, "n_active": 512},
    "nessai": {
        "nlive": 1500,
        "flow_proposal_class": "gwflowproposal",
        "analytic_priors": True,
        "reset_flow": 8,
        "plot": False,
    },
}


def main(sampler, model, folder):
    os.setpgrp()
    ours = ws.infer(model, **GW190521, f_max=511)
    network, priors = ours.network, bridge.priors_of(model, ours)
    likelihood = bilby.gw.GravitationalWaveTransient(
        interferometers(network, 1024),
        bridge.waveform_generator(model, network.duration_s, 1024),
        priors=priors,
        time_marginalization=True,
        distance_marginalization=True,
        distance_marginalization_lookup_table=str(folder / "distance.npz"),
    )
    limit = threading.Timer(LIMIT_S, os.killpg, (0, signal.SIGKILL))  # with its pool of workers
    limit.daemon = True
    limit.start()
    start = time.perf_counter()
    theirs = bilby.run_sampler(
        likelihood,
        priors,
        sampler=sampler,
        outdir=str(folder),
        npool=len(os.sched_getaffinity(0)),
        seed=1,
        save=False,
        **SETTINGS[sampler],
    )
    outcome = {
        "seconds": time.perf_counter() - start,
        "likelihood_evaluations": int(theirs.num_likelihood_evaluations),
        "samples": len(theirs.posterior),
        "log_bayes_factor": theirs.log_bayes_factor,
        "log_bayes_factor_error": theirs.log_evidence_err,
    }
    (folder / "outcome.json").write_text(json.dumps(outcome))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
