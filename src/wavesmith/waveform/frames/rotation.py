"""Turning modes into LAL's frame of the source (Schmidt, Harry and Pfeiffer, arXiv:1703.01076).

Each l turns by itself: `h'_lm = sum_k D_mk h_lk`, with Wigner's matrix D.
"""

from collections.abc import Mapping

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.waveform.modes import Mode, with_partners

_NO_TILT_RAD = 1e-6
_SLIGHT_TILT_RAD = 1e-3  # not worth making up the modes that a file lacks


def source_frame(orbital_axis: RealArray | None, separation: RealArray | None) -> RealArray:
    """The new x, y and z as rows: z along the orbital axis, x towards the separation.

    A vector that is missing or zero leaves the file's own axis in its place.
    """
    if orbital_axis is None and separation is None:
        return np.eye(3)
    z = _direction([orbital_axis, np.array([0.0, 0.0, 1.0])])
    x = _direction([None if v is None else v - (v @ z) * z for v in (separation, *np.eye(3))])
    return np.array([x, np.cross(z, x), z])


def _direction(candidates: list[RealArray | None]) -> RealArray:
    vector = next(v for v in candidates if v is not None and 1e-6 < np.abs(v).max() < 1e6)
    return vector / np.linalg.norm(vector)


def is_tilted(axes: RealArray, beyond_rad: float = _SLIGHT_TILT_RAD) -> bool:
    return bool(np.hypot(*axes[2, :2]) >= beyond_rad or axes[2, 2] < 0)


@np.errstate(all="ignore")  # a run that blew up is for the audit to report
def in_frame(modes: Mapping[Mode, ComplexArray], axes: RealArray) -> dict[Mode, ComplexArray]:
    """The modes of the same radiation, with the rows of `axes` as x, y and z."""
    is_whole = len(modes) == sum(2 * ell + 1 for ell in {ell for ell, _ in modes})
    if not is_tilted(axes, _NO_TILT_RAD if is_whole else _SLIGHT_TILT_RAD):
        azimuth_rad = np.arctan2(axes[0, 1], axes[0, 0])
        return {
            mode: series * np.exp(1j * mode[1] * azimuth_rad) if mode[1] * azimuth_rad else series
            for mode, series in sorted(modes.items())
        }
    from scipy.spatial.transform import Rotation  # slow to import

    turn = Rotation.from_matrix(axes).as_rotvec()
    known, absent = with_partners(modes), np.zeros_like(next(iter(modes.values())))
    turned: dict[Mode, ComplexArray] = {}
    for ell in sorted({ell for ell, _ in modes}):
        multiplet = [(ell, m) for m in range(-ell, ell + 1)]
        stored = np.array([known.get(mode, absent) for mode in multiplet])
        turned |= zip(multiplet, _wigner_matrix(ell, turn) @ stored, strict=True)
    return turned


def radiated_axis(times: RealArray, modes: Mapping[Mode, ComplexArray]) -> RealArray:
    """A vector along the angular momentum that l = 2 carries away, Re(h* J i dh/dt). Every m is stored."""
    m = np.arange(-2, 3)
    multiplet = np.array([modes[2, each] for each in range(-2, 3)])
    products = (1j * np.gradient(multiplet, times, axis=1)) @ multiplet.conj().T
    products += products.conj().T
    in_plane = np.sqrt(6 - m[:-1] * m[1:]) @ np.diagonal(products, 1)
    return np.array([in_plane.real, in_plane.imag, m @ np.diagonal(products).real])


def _wigner_matrix(ell: int, turn_rad: RealArray) -> ComplexArray:
    """`exp(-i turn . J)`, for m from -l to l."""
    m = np.arange(-ell, ell + 1)
    raising = (
        np.diag(np.sqrt(ell * (ell + 1) - m[:-1] * (m[:-1] + 1)), -1) * (turn_rad[0] - 1j * turn_rad[1]) / 2
    )
    angles, vectors = np.linalg.eigh(raising + raising.conj().T + turn_rad[2] * np.diag(m))
    return (vectors * np.exp(-1j * angles)) @ vectors.conj().T
