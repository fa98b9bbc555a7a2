"""The tabulated likelihood at any single point of a result's prior, for other people's samplers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wavesmith._util.parallel import own_threads
from wavesmith.detector.geometry import SIDEREAL_RAD_PER_S, NetworkFrame
from wavesmith.detector.network import TIME_REACH_S, Network
from wavesmith.inference.analysis.engine import FIRST_AIM
from wavesmith.inference.analysis.scan import EARTH_RADIUS_S
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.extrinsic import ExtrinsicSum
from wavesmith.likelihood.overlaps.grids import Region
from wavesmith.likelihood.overlaps.tables import Tables, build_tables
from wavesmith.surrogate.model import WaveformFamily

_ONE_POINT = np.ones((1, 1), bool)


@dataclass(frozen=True, eq=False)
class PointLikelihood:
    tables: Tables
    extrinsic: ExtrinsicSum
    prior: Prior

    @classmethod
    def of(cls, family: WaveformFamily, network: Network, prior: Prior, snr: float) -> PointLikelihood:
        """Tabulates the whole prior, finely enough for signals up to `snr`."""
        reach_s = TIME_REACH_S + EARTH_RADIUS_S
        region = Region(prior.mass.span, (-reach_s, reach_s))
        frame = NetworkFrame.earth_fixed(network.detectors, network.trigger_gps)
        with own_threads():
            tables = build_tables(family, network, prior, frame, region, max(snr, 6.0), FIRST_AIM)
        return cls(tables, ExtrinsicSum(tables.pattern, frame, prior.distance, snr), prior)

    def __call__(self, sample: Mapping[str, float]) -> float:
        """The log likelihood ratio; minus infinity outside the tables or the model's domain."""
        prior, frame = self.prior, self.extrinsic.frame
        offset_s = sample["geocent_time"] - frame.trigger_gps
        values = [sample[name] for name in ("total_mass", *prior.space.names)]
        spans = (each.span for each in (prior.mass, *prior.parameters))
        intrinsic = np.array([values], float)
        if (
            abs(offset_s) > TIME_REACH_S + 1e-6
            or not all(lower <= value <= upper for value, (lower, upper) in zip(values, spans, strict=True))
            or not (prior.space.fills_box or prior.space.contains(intrinsic[:, 1:]))
        ):
            return -math.inf
        longitude = sample["ra"] - frame.sidereal_rad - SIDEREAL_RAD_PER_S * offset_s
        (x, y, z), sin_dec = frame.positions_s[frame.reference].tolist(), math.sin(sample["dec"])
        lead_s = math.cos(sample["dec"]) * (x * math.cos(longitude) + y * math.sin(longitude)) + z * sin_dec
        point = np.array(
            [[[offset_s - lead_s, sin_dec, longitude, math.cos(sample["theta_jn"]), sample["psi"]]]]
        )
        overlaps = self.tables.overlaps(intrinsic[:, 0], intrinsic[:, 1:])
        series = self.extrinsic.series(overlaps, point, _ONE_POINT)[0][0, 0]
        turns = np.exp(1j * (math.pi / 2 - sample["phase"]) * np.arange(series.shape[1]))
        (with_data, with_itself), distance = (series @ turns).real.tolist(), sample["luminosity_distance"]
        return with_data / distance - with_itself / (2 * distance**2)
