"""The tables from which the kernel reads the likelihood, at a resolution set by the signal's loudness."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wavesmith._util.arrays import IndexArray, RealArray
from wavesmith._util.parallel import thread_map
from wavesmith.detector.geometry import NetworkFrame
from wavesmith.detector.network import Network
from wavesmith.inference.analysis.scan import Region
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.overlaps.correlator import Correlator
from wavesmith.likelihood.overlaps.grids import MassGrid, check_table_size, coefficient_table, turning_rates
from wavesmith.likelihood.overlaps.linear_form import REFERENCE_MPC, LinearForm
from wavesmith.surrogate.model import Source
from wavesmith.waveform.harmonics import harmonic
from wavesmith.waveform.modes import partner, partner_sign
from wavesmith.waveform.splines import to_spline


class Arrays(NamedTuple):
    """What the compiled kernel reads. The first three are spline coefficients."""

    with_data: RealArray  # mass, detector, time, basis vector
    with_itself: RealArray  # mass, detector, basis vector, basis vector
    coefficients: RealArray  # node of the parameters' grid, Re or Im, basis vector
    node_counts: IndexArray  # along each parameter
    blocks: IndexArray
    orders: IndexArray  # each mode's m
    harmonics: RealArray  # mode, itself or its partner, cosine or sine, multiple of the inclination
    positions_s: RealArray
    tensors: RealArray
    starts_s: RealArray  # the first tabulated arrival time at each detector
    step_s: float


@dataclass(frozen=True, eq=False)
class Tables:
    arrays: Arrays
    masses: MassGrid
    frame: NetworkFrame
    prior: Prior

    def positions(self, masses: RealArray, points: RealArray) -> RealArray:
        """Where the grids hold these masses (first column) and points."""
        lower, upper = self.prior.box
        along = (points - lower) / (upper - lower) * (self.arrays.node_counts - 3)
        return np.column_stack([self.masses.position(masses), along])


def build_tables(
    source: Source,
    network: Network,
    prior: Prior,
    frame: NetworkFrame,
    region: Region,
    snr: float,
    error: float,
) -> Tables:
    """Aims at `error` in ln L for signals up to `snr`.

    A template that is off by a share e of its norm moves ln L by about `e snr`, through the noise. The
    overlap with the data is interpolated apart from the template's norm, so there it is `e snr^2`.
    The factors in front were set by measuring each source of error against the exact likelihood.
    """
    form = LinearForm.of(source, prior, network, region.masses, 0.25 * error / snr)
    coefficients = coefficient_table(form, prior, error / snr)
    turn_rad = min((2 * 384 * error / snr**2) ** 0.25, 1.0)
    probed = np.geomspace(*region.masses, 2 + int(2 * np.log(region.masses[1] / region.masses[0])))
    by_mass, by_time = turning_rates(form, network, probed, order=4)
    grid = MassGrid.spanning(probed, by_mass, turn_rad, margin=1)

    step_s = turn_rad / max(by_time.max(), 100.0)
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
    arrays = Arrays(
        with_data,
        with_itself,
        coefficients.reshape(-1, 2, form.size),
        np.array(coefficients.shape[:-2], dtype=np.int64),
        form.blocks.astype(np.uint64),
        np.array([m for _, m in form.modes], dtype=np.int64),
        _harmonic_series(form) * REFERENCE_MPC,
        np.ascontiguousarray(frame.positions_s),
        np.ascontiguousarray(frame.tensors),
        starts_s + step_s,
        float(step_s),
    )
    return Tables(arrays, grid, frame, prior)


def _harmonic_series(form: LinearForm) -> RealArray:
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
    return np.stack([series.real, -series.imag], axis=2)
