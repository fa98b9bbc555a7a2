"""Any model, reduced to a sum over a few fixed spectra, as far as this network can tell.

Each mode gets one real basis, which serves its real and its imaginary part. The basis is found in the
noise-weighted norm, so that it spends nothing on what the detectors cannot hear. It is the leading part of a
singular value decomposition of examples, as for templates in Cannon et al., arXiv:1005.0012.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.parallel import thread_map
from wavesmith.detector.network import Network
from wavesmith.surrogate.model import WaveformFamily
from wavesmith.waveform.fft_plans import fast_size
from wavesmith.waveform.fourier import Spectra
from wavesmith.waveform.modes import Mode
from wavesmith.waveform.units import SOLAR_MASS_MPC, SOLAR_MASS_S

REFERENCE_MPC = 1000.0  # keeps whitened values near 1, for single precision
_MOST_EXAMPLES = 1024


class Support(Protocol):
    """The part of a family's parameter space that the prior allows."""

    @property
    def box(self) -> tuple[RealArray, RealArray]: ...
    def spread(self, count: int) -> RealArray: ...


@dataclass(frozen=True, eq=False)
class LinearForm:
    source: WaveformFamily
    modes: tuple[Mode, ...]
    blocks: IndexArray  # mode n owns the basis vectors from blocks[n] to blocks[n + 1]
    spectra: Spectra
    projectors: list[RealArray]  # for each mode, from its prepared series to its coefficients
    highest_mf: float
    examples: RealArray  # the coefficients of points that fill the prior: point, Re or Im, basis vector

    @classmethod
    def of(
        cls,
        source: WaveformFamily,
        support: Support,
        network: Network,
        masses: tuple[float, float],
        tolerance: float,
    ) -> LinearForm:
        """`tolerance` is the fraction of a signal's noise-weighted norm that may be lost."""
        dimensions = len(source.space.names)
        count = min(24 * 3 ** max(dimensions - 1, 0), 216)
        while True:
            points = np.vstack([support.spread(count), *support.box][: None if dimensions == 1 else 1])
            form = cls._from_examples(source, points, network, masses, tolerance)
            # A basis almost as large as its examples would not cover what lies between them.
            if np.diff(form.blocks).max() <= len(points) or len(points) == 1 or count >= _MOST_EXAMPLES:
                return form
            count *= 2

    @classmethod
    def _from_examples(
        cls,
        source: WaveformFamily,
        points: RealArray,
        network: Network,
        masses: tuple[float, float],
        tolerance: float,
    ) -> LinearForm:
        transform = source.transform
        size = fast_size(1.25 * len(transform.times))
        mf = np.fft.rfftfreq(size, transform.step_m)
        waveforms = source.waveforms(points)

        def transformed(mode: Mode) -> tuple[RealArray, ComplexArray]:
            prepared = transform.prepared(mode, waveforms[mode])
            rows = np.vstack([prepared.real, prepared.imag])
            return rows, np.fft.rfft(rows, size)

        series = dict(zip(waveforms, thread_map(transformed, waveforms), strict=True))
        squares = np.sum(
            [np.add(*np.split(np.abs(spectra) ** 2, 2)) for _, spectra in series.values()], axis=0
        )
        weight = _audibility(network, masses, mf, np.abs(transform.to_strain(mf)) ** 2, squares.mean(axis=0))
        norms = squares @ weight
        tail = np.cumsum(((squares / norms[:, None]).max(axis=0) * weight)[::-1])[::-1]
        bins = max(int((tail > (tolerance / 2) ** 2).sum()), 2)
        relative = np.tile(norms, 2)[:, None] ** -0.5

        def reduced(mode: Mode) -> tuple[RealArray, RealArray, RealArray]:
            rows, spectra = series[mode]
            weighted = (relative * spectra[:, :bins] * np.sqrt(weight[:bins])).view(float)
            variances, vectors = np.linalg.eigh(weighted @ weighted.T)
            left_out = np.cumsum(vectors**2 * variances, axis=1).max(axis=0)
            kept = (left_out > tolerance**2 / len(series)) & (variances > 1e-14 * variances[-1])
            mixing = (vectors[:, kept] / np.sqrt(variances[kept])).T
            dual = (mixing @ weighted).view(complex) * np.sqrt(weight[:bins])
            dual[:, 0] *= 2
            projector = np.fft.irfft(dual, size)[:, : len(transform.times)] * (size / 2)
            return mixing @ (relative * rows), projector, np.stack(np.split(rows @ projector.T, 2), axis=1)

        parts = {
            mode: part for mode, part in zip(series, thread_map(reduced, series), strict=True) if len(part[0])
        }
        bases, projectors, examples = zip(*parts.values(), strict=True)
        highest_mf = float(mf[min(bins, len(mf) - 1)])
        return cls(
            source,
            tuple(parts),
            np.cumsum([0, *map(len, bases)]),
            transform.spectra(np.vstack(bases), highest_mf),
            list(projectors),
            highest_mf,
            np.concatenate(examples, axis=2),
        )

    @property
    def size(self) -> int:
        return int(self.blocks[-1])

    def coefficients(self, points: RealArray) -> RealArray:
        """Shape (point, 2, basis vector): those of the modes' real parts, then of their imaginary parts."""

        def project(batch: RealArray) -> RealArray:
            waveforms = self.source.waveforms(batch)
            prepared = [self.source.transform.prepared(mode, waveforms[mode]) for mode in self.modes]
            parts = [
                np.stack([rows.real, rows.imag], axis=1).reshape(2 * len(batch), -1) for rows in prepared
            ]
            return np.hstack(
                [rows @ projector.T for rows, projector in zip(parts, self.projectors, strict=True)]
            )

        return np.vstack(thread_map(project, self.source.batches(points))).reshape(len(points), 2, self.size)

    def at_mass(self, frequencies_hz: RealArray, total_mass: float, factor: float = 1.0) -> ComplexArray:
        """The basis as strain at `REFERENCE_MPC`: columns, over the frequencies that it reaches."""
        mf = frequencies_hz * (total_mass * SOLAR_MASS_S)
        scale = total_mass**2 * SOLAR_MASS_S * SOLAR_MASS_MPC / REFERENCE_MPC
        return self.spectra.strain(mf[: np.searchsorted(mf, self.highest_mf)], scale * factor)


def _audibility(
    network: Network, masses: tuple[float, float], mf: RealArray, to_strain: RealArray, typical: RealArray
) -> RealArray:
    """The weight of each M f in the norm: its greatest over the masses, each scaled to a norm of 1."""
    inverse_psd = (network.whitener**2).sum(axis=0)
    low_hz, high_hz = network.band_hz
    weights = []
    for mass in np.geomspace(*masses, 12):
        frequencies = mf / (mass * SOLAR_MASS_S)
        # Soft edges: a basis that is free outside the band could be huge there, and spoil the band's edge.
        edges = (
            np.minimum(frequencies / low_hz, 1) ** 12 * np.minimum(high_hz / (frequencies + 1e-9), 1) ** 12
        )
        weight = np.interp(frequencies, network.frequencies_hz, inverse_psd) * edges * to_strain
        if weight @ typical > 0:
            weights.append(weight / (weight @ typical))
    if not weights:
        raise InputError(f"Masses of {masses[0]:g} to {masses[1]:g} put no signal in the band. Check --mass.")
    return np.max(weights, axis=0)
