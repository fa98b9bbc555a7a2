"""Each detector's own evidence for the model, against which the network's is weighed.

A wave gives every detector the same source, so the network pays for the prior's volume once. Independent
transients pay once in each detector (Veitch and Vecchio, arXiv:0911.3820).
"""

from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.inference.analysis.scan import Scan
from wavesmith.inference.analysis.target import TabulatedTarget
from wavesmith.sampling.sampler import Sampler

AUDIBLE = 10.0  # a lower ln L in the scan cannot pay for the prior's volume


def log_bayes_factors_alone(target: TabulatedTarget, scan: Scan, random: np.random.Generator) -> RealArray:
    """To about 0.2, from the network's own tables; 0 where a detector hears nothing."""
    return np.array(
        [_alone(target, scan, row, random) if peak > AUDIBLE else 0.0 for row, peak in enumerate(scan.peaks)]
    )


def _alone(target: TabulatedTarget, scan: Scan, row: int, random: np.random.Generator) -> float:
    frame, one = target.frame, slice(row, row + 1)
    (start_s, end_s), light_s = target.region.times_s, float(frame.light_times_s[row])
    region = replace(target.region, times_s=(start_s - light_s, end_s + light_s))
    single = replace(target, tables=target.tables.only(row), frame=frame.only(row), region=region)
    guide = single.guide(
        replace(scan, by_detector=scan.by_detector[one], network=scan.network.only(row)), random, rough=True
    )
    return Sampler(single, guide, random).rough_log_evidence()
