"""Waveforms from worker processes, since LAL holds the interpreter lock; and the frequencies to ask for."""

from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.parallel import process_pool, thread_count, thread_map
from wavesmith.detector.network import Network
from wavesmith.likelihood.overlaps.relative_binning import SummaryData, choose_nodes
from wavesmith.sources.approximant import Approximant
from wavesmith.sources.lal_calls import LalModel
from wavesmith.waveform.inspiral import chirp_fraction, chirp_phase_rad
from wavesmith.waveform.units import SOLAR_MASS_S

Binaries = Mapping[str, RealArray]
WHOLE = (0,)  # the orders of a wave that is not parted


@contextmanager
def lal_workers() -> Iterator[Executor | None]:
    """They load LAL while the caller goes on. On one core there are none."""
    if thread_count() == 1:
        yield None
        return
    with process_pool(thread_count()) as pool:
        for _ in range(thread_count()):
            pool.submit(LalModel, 0, 0.0, 0.0)
        yield pool


@dataclass(frozen=True, eq=False)
class WaveformMaker:
    source: Approximant
    network: Network
    workers: Executor | None

    @property
    def orders(self) -> tuple[int, ...]:
        return self.source.orders or WHOLE

    def __call__(self, binaries: Binaries, frequencies_hz: RealArray) -> ComplexArray:
        """As `LalModel.batch`."""
        step_hz = None if self.source.quick_orders else 1 / self.network.duration_s
        arguments = (binaries, frequencies_hz, self.orders, step_hz)
        if self.workers is None:
            return self.source.model.batch(*arguments)
        try:
            return self.workers.submit(self.source.model.batch, *arguments).result()
        except BrokenExecutor as error:
            raise InputError(f"LAL crashed while it made {self.source.name}. Narrow the priors.") from error

    def on_all_cores(self, binaries: Binaries, frequencies_hz: RealArray) -> ComplexArray:
        parts = np.array_split(np.arange(len(binaries["phase"])), thread_count())
        return np.concatenate(thread_map(lambda rows: self(rows_of(binaries, rows), frequencies_hz), parts))

    def summary_data(
        self, examples: Binaries, tolerance: float, times_s: tuple[float, float], snr: float
    ) -> SummaryData:
        """With nodes that serve waveforms like the `examples`, to `tolerance` of their norm."""
        network, ratios = self.network, examples["mass_ratio"]
        ratio = float(np.median(ratios))
        chirp_mass = np.median(chirp_masses(examples) ** (-5 / 3)) ** (-3 / 5)
        mass_s = chirp_mass / chirp_fraction(ratio) * SOLAR_MASS_S
        spin = float(np.median(self.source.derived(**examples)["chi_eff"]))
        multiples = np.array([abs(m) or 2 for m in self.orders])[:, None] / 2

        def chirp(frequencies_hz: RealArray) -> ComplexArray:
            """Order m passes each frequency when the (2,2) mode is at 2 / m of it."""
            phase_rad = multiples * chirp_phase_rad(mass_s * frequencies_hz / multiples, ratio, spin)
            return (frequencies_hz / 50) ** (-7 / 6) * np.exp(1j * phase_rad)

        whole = None if self.source.quick_orders else self.on_all_cores(examples, network.frequencies_hz)

        def made(frequencies_hz: RealArray) -> ComplexArray:
            if whole is None:
                return self.on_all_cores(examples, frequencies_hz)
            return whole[..., np.searchsorted(network.frequencies_hz, frequencies_hz)]

        nodes_hz = choose_nodes(made, chirp, network, tolerance)
        return SummaryData.of(
            network,
            nodes_hz,
            self.orders,
            chirp,
            times_s,
            _time_step_s(made(nodes_hz), nodes_hz, network, tolerance, snr),
        )


def chirp_masses(binaries: Binaries) -> RealArray:
    return binaries["total_mass"] * chirp_fraction(binaries["mass_ratio"])


def rows_of(binaries: Binaries, rows: RealArray) -> dict[str, RealArray]:
    return {name: values[rows] for name, values in binaries.items()}


def _time_step_s(
    waves: ComplexArray, nodes_hz: RealArray, network: Network, tolerance: float, snr: float
) -> float:
    """A spline keeps `(f dt)^4` of each frequency as an alias; and a step must resolve the arrival time."""
    gathered = np.interp(nodes_hz, network.frequencies_hz, np.cumsum((network.whitener**2).sum(axis=0)))
    heard = np.nansum(np.abs(waves.astype(complex)) ** 2, axis=(1, 2)) * np.gradient(gathered)
    weights = (heard / (heard.sum(axis=1, keepdims=True) + 1e-300)).mean(axis=0) + 1e-30
    mean_hz, high_hz = (
        np.average(nodes_hz, weights=weights),
        np.average(nodes_hz**8, weights=weights) ** (1 / 8),
    )
    width_hz = np.sqrt(np.average((nodes_hz - mean_hz) ** 2, weights=weights))
    return float(min((tolerance / 4) ** 0.25 / high_hz, 2.5 / (2 * np.pi * width_hz * min(snr, 60)), 0.003))
