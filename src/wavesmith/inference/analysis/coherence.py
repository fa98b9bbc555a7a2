"""Each detector's own evidence for the model, against which the network's is weighed.

A wave gives every detector the same source, so the network pays for the prior's volume once. Independent
transients pay once in each detector (Veitch and Vecchio, arXiv:0911.3820).
"""

from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.inference.analysis.scan import Region, Scan
from wavesmith.inference.analysis.target import Posterior
from wavesmith.sampling.sampler import Sampler

_AUDIBLE = 10.0  # a lower ln L in the scan cannot pay for the prior's volume


def log_bayes_factors_alone(target: Posterior, scan: Scan, random: np.random.Generator) -> RealArray:
    """To about 0.2, from the network's own tables; 0 where a detector hears nothing."""
    return np.array(
        [_alone(target, scan, row, random) if peak > _AUDIBLE else 0.0 for row, peak in enumerate(scan.peaks)]
    )


def _alone(target: Posterior, scan: Scan, row: int, random: np.random.Generator) -> float:
    tables, frame, one = target.tables, target.tables.frame, slice(row, row + 1)
    arrays = tables.arrays._replace(
        with_data=np.ascontiguousarray(tables.arrays.with_data[:, one]),
        with_itself=np.ascontiguousarray(tables.arrays.with_itself[:, one]),
        positions_s=tables.arrays.positions_s[one],
        tensors=tables.arrays.tensors[one],
        starts_s=tables.arrays.starts_s[one],
    )
    own_frame = replace(frame, reference=0, positions_s=frame.positions_s[one], tensors=frame.tensors[one])
    (start_s, end_s), light_s = target.region.times_s, float(frame.light_times_s[row])
    single = Posterior(
        replace(tables, arrays=arrays, frame=own_frame),
        Region(target.region.masses, (start_s - light_s, end_s + light_s)),
        target.snr,
    )
    guide = single.guide(
        replace(scan, by_detector=scan.by_detector[one], network=scan.network.only(row)), random, rough=True
    )
    return Sampler(single, guide, random).rough_log_evidence()
