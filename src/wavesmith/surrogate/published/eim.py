"""Section III.2, the empirical interpolant (Field et al., arXiv:1308.3565): `h(t) = sum_k h(T_k) B_k(t)`."""

from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith.surrogate.published import svd
from wavesmith.surrogate.published.encoder import Encodings, Trials


def empirical_interpolant(basis: ComplexArray) -> tuple[IndexArray, ComplexArray]:
    """The samples T, each where the next vector is worst interpolated, and B as (vector, time)."""
    nodes = [int(np.abs(basis[0]).argmax())]
    for count in range(1, len(basis)):
        so_far = np.linalg.solve(basis[:count, nodes].T, basis[count, nodes]) @ basis[:count]
        nodes.append(int(np.abs(basis[count] - so_far).argmax()))
    return np.array(nodes), np.ascontiguousarray(np.linalg.solve(basis[:, nodes], basis))


def _encode(rows: ComplexArray, inputs: RealArray, trials: Trials, title: str) -> Encodings:
    for nodes, basis in map(empirical_interpolant, svd.nested_bases(rows, trials)):
        yield np.ascontiguousarray(rows[:, nodes]).view(float), svd.BasisDecoder(basis)


ENCODER = replace(svd.ENCODER, encode=_encode)
