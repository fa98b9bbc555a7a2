"""A family's overlaps as cubic splines over mass and arrival time, as finely as the signal's loudness needs.

The idea is that of Pankow et al., arXiv:1502.04370, whose overlaps of each mode serve every extrinsic point.
Here they are taken for a basis, so that they serve every point of the family too.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wavesmith._util.arrays import IndexArray, RealArray
from wavesmith._util.parallel import thread_map
from wavesmith.detector.geometry import NetworkFrame
from wavesmith.detector.network import Network
from wavesmith.likelihood.extrinsic import ModePattern, Overlaps
from wavesmith.likelihood.overlaps.correlator import Correlator
from wavesmith.likelihood.overlaps.grids import (
    CoefficientTable,
    MassGrid,
    Region,
    check_table_size,
    turning_rates,
)
from wavesmith.likelihood.overlaps.interpolation import overlaps_at
from wavesmith.likelihood.overlaps.linear_form import REFERENCE_MPC, LinearForm, Support
from wavesmith.surrogate.model import WaveformFamily
from wavesmith.waveform.harmonics import harmonic
from wavesmith.waveform.modes import partner, partner_sign
from wavesmith.waveform.splines import to_spline

_POINTS_PER_EVALUATED_WAVEFORM = 16


@dataclass(frozen=True, eq=False)
class Tables:
    form: LinearForm
    coefficients: CoefficientTable | None  # without one, the family is evaluated at each point
    pattern: ModePattern
    masses: MassGrid
    with_data: RealArray  # spline coefficients: mass, detector, time, basis vector
    with_itself: RealArray  # spline coefficients: mass, detector, basis vector, basis vector
    blocks: IndexArray  # the form's, unsigned, which spares the compiled loops a test on each index
    starts_s: RealArray  # the first tabulated arrival time at each detector
    step_s: float

    def overlaps(self, masses: RealArray, points: RealArray) -> Overlaps:
        """Of the waveforms with these total masses, in solar masses, and these rows of parameters."""
        alpha = self.coefficients(points) if self.coefficients else self.form.coefficients(points)
        splines = self.with_data, self.with_itself, self.blocks, self.starts_s, self.step_s
        return partial(
            overlaps_at, *splines, self.masses.position(masses), alpha.astype(np.float32, copy=False)
        )

    @property
    def points_per_waveform(self) -> int:
        """So that the extrinsic points cost about as much as the waveform that they share."""
        if not self.coefficients:
            return _POINTS_PER_EVALUATED_WAVEFORM
        return 2 ** int(
            np.clip(np.log2((self.form.size + 4 ** len(self.coefficients.counts) / 4) / 12), 0, 3)
        )

    def only(self, row: int) -> Tables:
        """Of one detector."""
        one = slice(row, row + 1)
        with_data, with_itself = (
            np.ascontiguousarray(each[:, one]) for each in (self.with_data, self.with_itself)
        )
        return replace(self, with_data=with_data, with_itself=with_itself, starts_s=self.starts_s[one])


def build_tables(
    family: WaveformFamily,
    network: Network,
    support: Support,
    frame: NetworkFrame,
    region: Region,
    snr: float,
    error: float,
) -> Tables:
    """Aims at `error` in ln L for signals up to `snr`.

    A template that is off by a fraction e of its norm moves ln L by about `e snr`, through the noise. The
    overlap with the data is interpolated apart from the template's norm, so there it is `e snr^2`.
    The factors in front were set by measuring each source of error against the exact likelihood.
    """
    form = LinearForm.of(family, support, network, region.masses, 0.25 * error / snr)
    coefficients = CoefficientTable.of(form, support, error / snr)
    turn_rad = min((2 * 384 * error / snr**2) ** 0.25, 1.0)
    probed = np.geomspace(*region.masses, 2 + int(2 * np.log(region.masses[1] / region.masses[0])))
    by_mass, by_time = turning_rates(form, network, probed, order=4)
    grid = MassGrid.spanning(probed, by_mass, turn_rad, margin=1)

    step_s = float(turn_rad / max(by_time.max(), 100.0))
    light_s = frame.light_times_s
    count = math.ceil((np.ptp(region.times_s) + 2 * light_s.max()) / step_s) + 5
    starts_s = region.times_s[0] - light_s - 1.5 * step_s
    values = len(light_s) * grid.count * form.size * (count + form.size)
    check_table_size(
        4.0 * values + Correlator.bytes_needed(network, count, step_s),
        "Narrow --mass, or build the model with fewer --modes.",
    )

    masses = grid.masses
    correlator = Correlator.of(form, network, masses[0], starts_s, step_s, count, as_spline=True)
    with_data, with_itself = (
        np.empty((grid.count + 2, len(light_s), rows, form.size), np.float32) for rows in (count, form.size)
    )

    def fill(index: int) -> None:
        with_data[index + 1], with_itself[index + 1] = correlator.at_mass(masses[index])

    thread_map(fill, range(grid.count))
    thread_map(to_spline, (with_data, with_itself))
    blocks = form.blocks.astype(np.uint64)
    return Tables(
        form, coefficients, _pattern(form), grid, with_data, with_itself, blocks, starts_s + step_s, step_s
    )


def _pattern(form: LinearForm) -> ModePattern:
    """Each harmonic at zero azimuth is a short Fourier series in the inclination."""
    highest = max(ell for ell, _ in form.modes)
    inclinations = np.linspace(0, 2 * np.pi, 2 * highest + 2, endpoint=False)
    values = np.zeros((len(form.modes), 2, len(inclinations)))
    for index, mode in enumerate(form.modes):
        values[index, 0] = [harmonic(mode, angle, np.pi / 2).real for angle in inclinations]
        if partner(mode) not in form.source.fitted_modes:
            values[index, 1] = [
                partner_sign(mode) * harmonic(partner(mode), angle, np.pi / 2).real for angle in inclinations
            ]
    series = np.fft.rfft(values)[..., : highest + 1] * (2 / len(inclinations))
    series[..., 0] /= 2
    orders = np.array([m for _, m in form.modes], dtype=np.int64)
    return ModePattern(orders, np.stack([series.real, -series.imag], axis=2) * REFERENCE_MPC)
