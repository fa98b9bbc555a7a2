"""The Proca paper's recipe (arXiv:2404.01395, sections II.2, III and IV)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith._util.progress import announce
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.fit.interpolation import interpolate
from wavesmith.surrogate.fit.settings import NETWORKS, Settings
from wavesmith.surrogate.prepare.alignment import GridRule
from wavesmith.surrogate.prepare.training_set import BRIEF_SPAN_M, TrainingSet
from wavesmith.surrogate.published.decoders import (
    BasisDecoder,
    DecodedMode,
    DecodedModes,
    Network,
    ScaledParameters,
)
from wavesmith.surrogate.translators import Translator
from wavesmith.waveform.landmarks.merger import gaussian_fit
from wavesmith.waveform.modes import Mode, label, power
from wavesmith.waveform.resampling import even_grid, resampled

_JUNK_BEFORE_M, _HALF_WINDOW_M = BRIEF_SPAN_M
_SAMPLES, _NETWORK_SAMPLES = 3001, 512
_COARSEST_NETWORK_STEP_M = 1.0

_Encoding = tuple[Translator, BasisDecoder | Network, str]  # with its description


@dataclass(frozen=True, eq=False)
class CentredMode:
    """Each run's mode with its Gaussian moved to t = 0 and scaled to height 1."""

    rows: ComplexArray
    centre_and_height: RealArray


def paper_grid(method: str, window_given: bool) -> GridRule:
    """The paper's -150 to 150 M for head-on mergers. Runs that do not fit in it keep their span."""

    def grid(start: float, end: float, brief: bool) -> RealArray:
        if brief and not window_given:
            start, end = -_HALF_WINDOW_M, _HALF_WINDOW_M
        elif method not in NETWORKS:
            return even_grid(start, end)
        blocks = np.ceil((end - start) / _COARSEST_NETWORK_STEP_M / _NETWORK_SAMPLES)
        return np.linspace(start, end, int(blocks) * _NETWORK_SAMPLES if method in NETWORKS else _SAMPLES)

    return grid


def without_early_junk(training: TrainingSet) -> None:
    """The paper zeroes psi4 before -100 M; strain is held at its value there, to leave no step."""
    early = training.times < _JUNK_BEFORE_M
    for rows in training.modes.values():
        rows[:, early] = 0 if training.quantity == "psi4" else rows[:, [early.sum()]]


def centred(training: TrainingSet, mode: Mode) -> CentredMode:
    times, rows = training.times, training.modes[mode]
    amplitudes = np.abs(rows)
    heard = amplitudes.any(axis=1)
    # A Gaussian describes neither an inspiral, nor several bursts, nor a memory step.
    if not training.brief or np.any(amplitudes[heard, -1] > 0.2 * amplitudes[heard].max(axis=1)):
        fits = np.column_stack([np.zeros(len(rows)), np.sqrt(power(rows) / len(times))])
    else:
        fits = np.array([gaussian_fit(times, amplitude, 0.0)[:2] for amplitude in amplitudes])
        fits[:, 0] *= mode != training.dominant  # its centre defines t = 0
        rows = resampled(times, rows, times + fits[:, :1])
    # A run in which the mode vanishes lends it neither a shape nor a centre: it takes its neighbour's.
    distances = np.linalg.norm(training.points[:, None] - training.points[heard], axis=2)
    lender = np.flatnonzero(heard)[distances.argmin(axis=1)]
    return CentredMode(rows[lender] / fits[lender, 1:], np.column_stack([fits[lender, 0], fits[:, 1]]))


def fit_paper(
    training: TrainingSet, space: ParameterSpace, trials: Sequence[tuple[IndexArray, Settings]]
) -> list[DecodedModes]:
    """One independent fit for each trial: a subset of the runs, and settings."""
    fitted: list[dict[Mode, DecodedMode]] = [{} for _ in trials]
    for mode in training.modes:
        announce(f"Fitting mode {label(mode)}")
        prepared = centred(training, mode)
        bases: dict[bytes, ComplexArray] = {}  # a sweep's smaller bases are the start of its largest
        for modes, (runs, settings) in zip(fitted, trials, strict=True):
            points, rows = training.points[runs], prepared.rows[runs]
            if settings.method in NETWORKS:
                features, decoder, description = _by_network(rows, points, space, settings, label(mode))
            else:
                if runs.tobytes() not in bases:
                    bases[runs.tobytes()] = svd_basis(rows, max(each.basis_size for _, each in trials))
                basis = bases[runs.tobytes()][: settings.basis_size]
                features, decoder, description = _on_basis(rows, points, space, basis, settings.method)
            placement = interpolate(space, points, prepared.centre_and_height[runs])
            modes[mode] = DecodedMode(features, decoder, placement, description)
    return [DecodedModes(training.times, training.dominant, modes) for modes in fitted]


def svd_basis(rows: ComplexArray, size: int) -> ComplexArray:
    """The leading right singular vectors, as rows, from the small Gram matrix."""
    values, vectors = np.linalg.eigh(rows @ rows.conj().T)
    kept = np.flatnonzero(values > 1e-15 * values[-1])[::-1][:size]
    return np.linalg.qr((vectors[:, kept].conj().T @ rows).T)[0].T


def empirical_interpolant(basis: ComplexArray) -> tuple[IndexArray, ComplexArray]:
    """Sample indices, and the basis in which a waveform's coordinates are its values there."""
    nodes = [int(np.abs(basis[0]).argmax())]
    for count in range(1, len(basis)):
        so_far = np.linalg.solve(basis[:count, nodes].T, basis[count, nodes]) @ basis[:count]
        nodes.append(int(np.abs(basis[count] - so_far).argmax()))
    return np.array(nodes), np.linalg.solve(basis[:, nodes], basis)


def _by_network(
    rows: ComplexArray, points: RealArray, space: ParameterSpace, settings: Settings, title: str
) -> _Encoding:
    from wavesmith.surrogate.published.networks import train_autoencoder, train_dense

    if settings.method == "mlp":
        scaled = ScaledParameters(space)
        return scaled, train_dense(scaled(points), rows, settings, title), "monolithic network"
    latent, decoder = train_autoencoder(rows, settings, title)
    return interpolate(space, points, latent), decoder, f"latent space of {settings.latent_size}"


def _on_basis(
    rows: ComplexArray, points: RealArray, space: ParameterSpace, basis: ComplexArray, method: str
) -> _Encoding:
    if method == "eim":
        nodes, basis = empirical_interpolant(basis)
        coordinates = rows[:, nodes]
    else:
        coordinates = rows @ basis.conj().T
    translator = interpolate(space, points, np.ascontiguousarray(coordinates).view(float))
    return translator, BasisDecoder(np.ascontiguousarray(basis)), f"complex; basis of {len(basis)}"
