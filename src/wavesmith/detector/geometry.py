"""Detectors, and sky coordinates that follow the network.

With its pole along the baseline of the two loudest detectors, one sky angle is their time delay, which
the data fix, and the other runs round the ring that they leave open.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import lal
import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError

SIDEREAL_RAD_PER_S = 2 * np.pi / lal.DAYSID_SI


def detector(name: str) -> lal.Detector:
    if name not in lal.cached_detector_by_prefix:
        known = ", ".join(sorted(lal.cached_detector_by_prefix))
        raise InputError(f"There is no detector {name!r}. Use one of {known}.")
    return lal.cached_detector_by_prefix[name]


def response(name: str, ra: float, dec: float, psi: float, gps: float) -> tuple[float, float, float]:
    """F+, Fx, and the delay in seconds behind the centre of the Earth."""
    site, when = detector(name), lal.LIGOTimeGPS(float(gps))
    plus, cross = lal.ComputeDetAMResponse(site.response, ra, dec, psi, lal.GreenwichMeanSiderealTime(when))
    return plus, cross, lal.TimeDelayFromEarthCenter(site.location, ra, dec, when)


@dataclass(frozen=True, eq=False)
class NetworkFrame:
    reference: int  # the detector whose arrival time is sampled
    axes: RealArray  # rows x, y, z in Earth-fixed coordinates
    positions_s: RealArray  # (detector, 3), along `axes`, in light seconds
    tensors: RealArray  # (detector, 3, 3): D, with h = D_ij h_ij (Anderson et al., gr-qc/0008066, appendix B)
    trigger_gps: float

    @classmethod
    def earth_fixed(cls, names: Sequence[str], trigger_gps: float) -> NetworkFrame:
        positions = np.array([detector(name).location for name in names]) / lal.C_SI
        tensors = np.array([detector(name).response for name in names], dtype=float)
        return cls(0, np.eye(3), positions, tensors, trigger_gps)

    @classmethod
    def of(cls, names: Sequence[str], loudness: RealArray, trigger_gps: float) -> NetworkFrame:
        fixed = cls.earth_fixed(names, trigger_gps)
        positions, tensors = fixed.positions_s, fixed.tensors
        reference, *others = np.argsort(-loudness, kind="stable")
        baselines = [positions[other] - positions[reference] for other in others]
        leading = [line for line in baselines if np.linalg.norm(line) > 1e-4]
        leading += [positions[reference], [0, 0, 1]]  # for a network with too few baselines
        z, x, _ = np.linalg.qr(np.array(leading[:2], dtype=float).T, mode="complete")[0].T
        axes = np.array([x, np.cross(z, x), z])
        return cls(int(reference), axes, positions @ axes.T, axes @ tensors @ axes.T, trigger_gps)

    @property
    def light_times_s(self) -> RealArray:
        """The longest delay of each detector behind the reference one."""
        return np.linalg.norm(self.positions_s - self.positions_s[self.reference], axis=1)

    def delays_s(self, cos_polar: RealArray, azimuth: RealArray) -> RealArray:
        """Behind the centre of the Earth; one column for each detector."""
        return -_triad(cos_polar, azimuth)[0] @ self.positions_s.T

    def antenna_patterns(self, cos_polar: RealArray, azimuth: RealArray) -> ComplexArray:
        """`F+ + i Fx` at a polarisation angle of 0; one column for each detector."""
        dyad = _triad(cos_polar, azimuth)[1]
        return (dyad[:, :, None] * dyad[:, None]).reshape(-1, 9) @ self.tensors.reshape(-1, 9).T

    def only(self, row: int) -> NetworkFrame:
        one = slice(row, row + 1)
        return replace(self, reference=0, positions_s=self.positions_s[one], tensors=self.tensors[one])

    def to_equatorial(
        self, cos_polar: RealArray, azimuth: RealArray, psi: RealArray, geocent_offset_s: RealArray
    ) -> tuple[RealArray, RealArray, RealArray]:
        """Right ascension, declination and the usual polarisation angle."""
        direction, dyad = (vector @ self.axes for vector in _triad(cos_polar, azimuth))
        longitude, sin_dec = np.arctan2(direction[:, 1], direction[:, 0]), np.clip(direction[:, 2], -1, 1)
        twist = np.angle(np.vecdot(_triad(sin_dec, longitude)[1], dyad))
        ra = (longitude + self.sidereal_rad + SIDEREAL_RAD_PER_S * geocent_offset_s) % (2 * np.pi)
        return ra, np.arcsin(sin_dec), (psi - twist) % np.pi

    @cached_property
    def sidereal_rad(self) -> float:
        return lal.GreenwichMeanSiderealTime(lal.LIGOTimeGPS(self.trigger_gps))


def _triad(cos_polar: RealArray, azimuth: RealArray) -> tuple[RealArray, ComplexArray]:
    """The direction to the source, and `e_azimuth + i e_polar`."""
    sin_polar, cos, sin = np.sqrt(1 - cos_polar**2), np.cos(azimuth), np.sin(azimuth)
    direction = np.stack([sin_polar * cos, sin_polar * sin, cos_polar], axis=-1)
    dyad = np.stack([1j * cos_polar * cos - sin, 1j * cos_polar * sin + cos, -1j * sin_polar], axis=-1)
    return direction, dyad
