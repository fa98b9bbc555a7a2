"""Undoing precession from the few modes that a catalog stores.

The two halves `(h_lm +- (-1)^l conj h_l,-m) / 2` of a pair separate the co-precessing modes of even
and of odd m. With `X` the co-precessing (l,l) mode as seen from the z axis, and the tilt
`R = tan(beta / 2) exp(-i alpha)` of the orbital plane,

    even half of (l,l)                 = X + (-1)^l conj(R)^(2l) conj(X)
    odd half of (l,l-1), over sqrt(2l) = R X - (-1)^l conj(R)^(2l-1) conj(X)

up to the co-precessing modes of m <= l - 2, which are weak. So each l measures the tilt on its own.
All must agree, and a fault in one mode makes its l the odd one out.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from wavesmith.arrays import ComplexArray
from wavesmith.checks.robust import rms
from wavesmith.waveform.modes import Mode, partner, partner_series

LARGEST_TILT = 0.75  # beta = 74 degrees: beyond it the two terms cannot be told apart
_LEAST_TILT = 1e-3


@dataclass(frozen=True, eq=False)
class Frame:
    tilt: ComplexArray  # the smoothest of those that agree
    witnesses: dict[int, list[ComplexArray]]  # for each l, the tilts that were measured without it


def halves(
    modes: Mapping[Mode, ComplexArray], mode: Mode, span: slice = slice(None)
) -> tuple[ComplexArray, ComplexArray]:
    """The part of a mode that is symmetric about the x-y plane, and the rest. Alone, it is all symmetric."""
    series = image = modes[mode][span]
    if mode[1] and partner(mode) in modes:
        image = partner_series(mode, modes[partner(mode)][span])
    return 0.5 * (series + image), 0.5 * (series - image)


def find_frame(modes: Mapping[Mode, ComplexArray], audible: Collection[Mode], merger: slice) -> Frame | None:
    """None where no l has both its (l,+-l) and (l,+-(l-1)), or where those show no tilt."""
    tilts: dict[int, ComplexArray] = {}
    for ell in sorted({mode[0] for mode in audible}, reverse=True):
        pair = [(ell, ell), (ell, ell - 1)]
        if all(mode in audible and partner(mode) in modes for mode in pair):
            top, below = halves(modes, pair[0])[0], halves(modes, pair[1])[1]
            if rms(below) > _LEAST_TILT * rms(top):
                tilts[ell] = _tilt_from(ell, top, below, next(iter(tilts.values()), None))
    if not tilts:
        return None

    def distance(first: int, second: int) -> float:
        return rms((tilts[first] - tilts[second])[merger])

    nearest = {
        ell: min(tilts.keys() - {ell}, key=lambda other: distance(ell, other), default=ell) for ell in tilts
    }
    closest = min(distance(*pair) for pair in nearest.items())
    agreeing = [ell for ell in tilts if distance(ell, nearest[ell]) <= 3 * closest]
    best = min(agreeing, key=lambda ell: rms(np.diff(tilts[ell][merger], 2)))
    # Of just two that disagree, the rougher one is blamed.
    on_trial = [ell for ell in tilts if ell != best or len(tilts) > 2]
    return Frame(tilts[best], {ell: [tilts[other] for other in tilts if other != ell] for ell in on_trial})


def _tilt_from(ell: int, top: ComplexArray, below: ComplexArray, guess: ComplexArray | None) -> ComplexArray:
    """`R` by Newton's method, from the even half of (l,l) and the odd half of (l,l-1)."""
    order, sign, below = 2 * ell - 1, (-1) ** ell, below / np.sqrt(2 * ell)
    tiny = 1e-10 * np.abs(top).max() ** 2 + 1e-35
    tilt = _capped(below * top.conj() / (np.abs(top) ** 2 + tiny) if guess is None else guess)
    for _ in range(4):
        raised, mirrored = sign * tilt.conj() ** (order - 1), top.conj() + tilt * below.conj()
        error = tilt * top - below - raised * tilt.conj() * mirrored
        slope, cross = top - raised * tilt.conj() * below.conj(), -order * raised * mirrored
        determinant = np.maximum(np.abs(slope) ** 2 - np.abs(cross) ** 2, 0.2 * np.abs(slope) ** 2 + tiny)
        tilt = _capped(tilt - (error * slope.conj() - error.conj() * cross) / determinant)
    return tilt


def coprecessing(ell: int, top: ComplexArray, tilt: ComplexArray) -> ComplexArray:
    """The (l,l) mode in the frame that follows the orbital plane with the least rotation."""
    stretch = 1 + np.abs(tilt) ** 2
    turn_rad = np.cumsum((tilt.conj() * np.gradient(tilt)).imag / stretch)
    return _seen_from_z(ell, top, tilt) * stretch**ell * np.exp(2j * ell * turn_rad)


def tilted_below(ell: int, top: ComplexArray, tilt: ComplexArray) -> ComplexArray:
    """The odd half of (l,l-1) that a tilt implies."""
    seen = _seen_from_z(ell, top, tilt)
    return np.sqrt(2 * ell) * (tilt * seen - (-1) ** ell * tilt.conj() ** (2 * ell - 1) * seen.conj())


def _seen_from_z(ell: int, top: ComplexArray, tilt: ComplexArray) -> ComplexArray:
    mixing = (-1) ** ell * tilt.conj() ** (2 * ell)
    return (top - mixing * top.conj()) / (1 - np.abs(mixing) ** 2)


def _capped(tilt: ComplexArray) -> ComplexArray:
    return tilt * (LARGEST_TILT / np.maximum(np.abs(tilt), LARGEST_TILT))
