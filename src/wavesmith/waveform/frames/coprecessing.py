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

from wavesmith._util.arrays import BoolArray, ComplexArray
from wavesmith._util.robust import rms
from wavesmith.waveform.frames.tilt import Equation, first_guess, solved, whole_power
from wavesmith.waveform.modes import Mode, partner, partner_series

_SAFE_TILT = 0.5  # beta = 53 degrees: up to here one l gives one answer
_AGREED_TILT = 0.92  # beta = 85 degrees, where two l agree closely
_LEAST_TILT = 1e-3
_BRIEF_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Frame:
    tilt: ComplexArray  # (time,): R, the smoothest of those that agree
    witnesses: dict[int, list[ComplexArray]]  # for each l, the tilts that were measured without it
    trusted: BoolArray  # at each time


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
    equations = []
    for ell in sorted({mode[0] for mode in audible}):
        pair = [(ell, ell), (ell, ell - 1)]
        if all(mode in audible and partner(mode) in modes for mode in pair):
            top, below = halves(modes, pair[0])[0], halves(modes, pair[1])[1]
            if rms(below) > _LEAST_TILT * rms(top):
                equations.append(Equation.of(ell, top, below))
    if not equations:
        return None
    guess = first_guess(equations)
    tilts = {equation.ell: solved([equation], guess, 4)[0] for equation in equations}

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
    witnesses = {ell: [tilts[other] for other in tilts if other != ell] for ell in on_trial}
    return Frame(tilts[best], witnesses, _trusted(tilts[best], [tilts[ell] for ell in tilts if ell != best]))


def _trusted(tilt: ComplexArray, others: list[ComplexArray]) -> BoolArray:
    """A large tilt needs a second l that agrees. A tilt that jumps has changed to another root."""
    agreed = (np.abs(np.reshape(others, (-1, len(tilt))) - tilt) < 0.005).any(axis=0)
    steady = np.abs(np.diff(tilt, prepend=tilt[0])) < 0.15
    # Between two jumps close together, it sat on that other root.
    stretch = np.cumsum(~steady)
    steady &= np.bincount(stretch)[stretch] > _BRIEF_SAMPLES
    return steady & (np.abs(tilt) < np.where(agreed, _AGREED_TILT, _SAFE_TILT))


def coprecessing(ell: int, top: ComplexArray, tilt: ComplexArray) -> ComplexArray:
    """The (l,l) mode in the frame that follows the orbital plane with the least rotation.

    That is `d gamma / dt = -cos(beta) d alpha / dt` (Boyle, Owen and Pfeiffer, arXiv:1110.2965).
    """
    stretch = 1 + np.abs(tilt) ** 2
    turn_rad = np.cumsum((tilt.conj() * np.gradient(tilt)).imag / stretch)
    return _seen_from_z(ell, top, tilt) * stretch**ell * np.exp(2j * ell * turn_rad)


def tilted_below(ell: int, top: ComplexArray, tilt: ComplexArray) -> ComplexArray:
    """The odd half of (l,l-1) that a tilt implies."""
    seen = _seen_from_z(ell, top, tilt)
    return np.sqrt(2 * ell) * (
        tilt * seen - (-1) ** ell * whole_power(tilt.conj(), 2 * ell - 1) * seen.conj()
    )


def _seen_from_z(ell: int, top: ComplexArray, tilt: ComplexArray) -> ComplexArray:
    mixing = (-1) ** ell * whole_power(tilt.conj(), 2 * ell)
    return (top - mixing * top.conj()) / (1 - np.abs(mixing) ** 2)
