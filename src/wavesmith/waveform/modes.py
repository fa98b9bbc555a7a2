"""Spherical-harmonic modes and the package's conventions for them.

`h = h+ - i hx = sum h_lm (-2)Y_lm` and `psi4 = +d2h/dt2`. Time is in M, modes are `r h / M` or
`r M psi4`, and the phase of (2,2) falls with time.
"""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray

Mode = tuple[int, int]
Quantity = Literal["psi4", "strain"]


def label(mode: Mode) -> str:
    return f"({mode[0]},{mode[1]})"


def labels(modes: Iterable[Mode]) -> str:
    return " ".join(label(mode) for mode in sorted(modes))


def partner(mode: Mode) -> Mode:
    return (mode[0], -mode[1])


def partner_sign(mode: Mode) -> float:
    return -1.0 if mode[0] % 2 else 1.0


def partner_series(mode: Mode, series: ComplexArray) -> ComplexArray:
    """The (l,-m) mode that symmetry about the orbital plane implies: `(-1)^l conj(l,m)`."""
    mirrored = np.conj(series)
    if mode[0] % 2:
        mirrored *= -1  # several times quicker than negating
    return mirrored


def stored_or_implied(modes: Mapping[Mode, ComplexArray], mode: Mode) -> ComplexArray:
    return modes[mode] if mode in modes else partner_series(mode, modes[partner(mode)])


def completed_modes(modes: Iterable[Mode]) -> list[Mode]:
    """With both signs of m, in order."""
    return sorted({each for mode in modes for each in (mode, partner(mode))})


def with_partners(modes: Mapping[Mode, ComplexArray]) -> dict[Mode, ComplexArray]:
    """Adds the implied partner of each mode that lacks its own, in the order of `completed_modes`."""
    implied = {
        (ell, -m): partner_series((ell, m), modes[ell, m]) for ell, m in modes if (ell, -m) not in modes
    }
    return dict(sorted({**modes, **implied}.items()))


def power(series: ComplexArray) -> RealArray:
    """The sum of `|series|^2` over the last axis."""
    return np.vecdot(series, series).real


def dominant_mode(powers: Mapping[Mode, float]) -> Mode:
    """The loudest mode, counted with its -m partner and named by m >= 0 where that is stored."""

    def with_partner(mode: Mode) -> float:
        return powers[mode] + (powers.get(partner(mode), powers[mode]) if mode[1] else 0.0)

    return max((mode for mode in powers if mode[1] >= 0 or partner(mode) not in powers), key=with_partner)


def rotated(mode: Mode, series: ComplexArray, angle_rad: RealArray | float) -> ComplexArray:
    """A mode after a rotation about z; one angle for each row of `series`."""
    return series * np.exp(1j * mode[1] * np.asarray(angle_rad))[..., None]


def circularity(series: ComplexArray) -> float:
    """+1 for evenly sampled data whose phase steadily rises, -1 where it falls, 0 for a real series."""
    spectrum = np.abs(np.fft.fft(series * np.hanning(len(series)))) ** 2
    signed = np.fft.fftfreq(len(series)) * spectrum
    total = np.abs(signed).sum()
    return float(signed.sum() / total) if total > 0 else 0.0
