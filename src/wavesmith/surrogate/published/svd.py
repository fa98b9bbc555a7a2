"""Section III.1: a waveform is `sum_k z_k e_k(t)`, over the leading right singular vectors e of the runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.surrogate.published.encoder import Encoder, Encodings, Trials


@dataclass(frozen=True, eq=False)
class BasisDecoder:
    basis: ComplexArray  # (vector, time); the latent coordinates are each z's Re and Im, side by side

    def __call__(self, latent: RealArray) -> ComplexArray:
        if self._real_basis is None or np.count_nonzero(latent[:, 1::2]):
            return latent.view(complex).dot(self.basis)
        return latent[:, ::2].dot(self._real_basis)

    @cached_property
    def _real_basis(self) -> RealArray | None:
        """A real mode, such as (2,0), then takes half the time."""
        return None if self.basis.imag.any() else self.basis.real.copy()

    def describe(self) -> str:
        return f"complex; basis of {len(self.basis)}"


def svd_basis(rows: ComplexArray, size: int) -> ComplexArray:
    """The leading right singular vectors, as rows, from the small Gram matrix."""
    values, vectors = np.linalg.eigh(rows @ rows.conj().T)
    kept = np.flatnonzero(values > 1e-15 * values[-1])[::-1][:size]
    return np.ascontiguousarray(np.linalg.qr((vectors[:, kept].conj().T @ rows).T)[0].T)


def nested_bases(rows: ComplexArray, trials: Trials) -> list[ComplexArray]:
    """One decomposition serves a whole sweep."""
    largest = svd_basis(rows, max(trial.basis_size for trial in trials))
    return [largest[: trial.basis_size] for trial in trials]


def _encode(rows: ComplexArray, inputs: RealArray, trials: Trials, title: str) -> Encodings:
    for basis in nested_bases(rows, trials):
        yield (rows @ basis.conj().T).view(float), BasisDecoder(basis)


ENCODER = Encoder(_encode, ("basis-decoder", BasisDecoder, "basis"), ("basis_size",), range(1, 13))
