"""The tabulated likelihood at any single point of a result's prior, for other people's samplers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wavesmith._util.parallel import own_threads
from wavesmith.detector.geometry import SIDEREAL_RAD_PER_S, NetworkFrame
from wavesmith.detector.network import TIME_REACH_S, Network
from wavesmith.inference.analysis.engine import FIRST_AIM
from wavesmith.inference.analysis.scan import EARTH_RADIUS_S, Region
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.kernel import inner_products
from wavesmith.likelihood.overlaps.tables import Tables, build_tables
from wavesmith.surrogate.model import Source


@dataclass(frozen=True, eq=False)
class PointLikelihood:
    tables: Tables

    @classmethod
    def of(cls, source: Source, network: Network, prior: Prior, snr: float) -> "PointLikelihood":
        """Tabulates the whole prior, finely enough for signals up to `snr`."""
        reach_s = TIME_REACH_S + EARTH_RADIUS_S
        region = Region((prior.mass.lower, prior.mass.upper), (-reach_s, reach_s))
        frame = NetworkFrame.earth_fixed(network.detectors, network.trigger_gps)
        with own_threads():
            return cls(build_tables(source, network, prior, frame, region, max(snr, 6.0), FIRST_AIM))

    def __call__(self, sample: Mapping[str, float]) -> float:
        """The log likelihood ratio; minus infinity outside the tables or the model's hull."""
        prior, frame = self.tables.prior, self.tables.frame
        mass, offset_s = sample["total_mass"], sample["geocent_time"] - frame.trigger_gps
        position = (
            [float(self.tables.masses.position(np.asarray(mass)))]
            if prior.mass.lower <= mass <= prior.mass.upper
            else []
        )
        for name, each, nodes in zip(
            prior.space.names, prior.parameters, self.tables.arrays.node_counts, strict=True
        ):
            if each.lower <= sample[name] <= each.upper:
                position.append((sample[name] - each.lower) / (each.upper - each.lower) * (nodes - 3))
        if len(position) <= len(prior.parameters) or abs(offset_s) > TIME_REACH_S + 1e-6:
            return -math.inf
        if len(prior.space.facets) and not prior.space.contains(
            np.array([[sample[name] for name in prior.space.names]])
        ):
            return -math.inf

        longitude = sample["ra"] - frame.sidereal_rad - SIDEREAL_RAD_PER_S * offset_s
        (x, y, z), sin_dec = frame.positions_s[frame.reference].tolist(), math.sin(sample["dec"])
        lead_s = math.cos(sample["dec"]) * (x * math.cos(longitude) + y * math.sin(longitude)) + z * sin_dec
        view = np.array([offset_s - lead_s, sin_dec, longitude, math.cos(sample["theta_jn"]), sample["psi"]])
        with_data, with_itself = inner_products(
            self.tables.arrays, np.array(position), view, frame.reference, float(sample["phase"])
        )
        distance = sample["luminosity_distance"]
        return with_data / distance - with_itself / (2 * distance**2)
