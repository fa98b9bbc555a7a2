"""Solving for the tilt `R = tan(beta / 2) exp(-i alpha)` of the orbital plane, at each time.

Taking `X` out of the two equations in `coprecessing` leaves, with `top` and `below` their left sides,

    R top - below - (-1)^l conj(R)^(2l-1) (conj(top) + R conj(below)) = 0
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray

LARGEST_TILT = 0.97  # tan(beta / 2): at 1 the plane is seen edge-on, and its two senses look alike
_EXACT = 1e-6  # a squared error
_STARTS = np.outer([0.5, 0.8], np.exp(2j * np.pi * np.arange(8) / 8)).reshape(-1, 1).astype(np.complex64)


@dataclass(frozen=True, eq=False)
class Equation:
    """What one l says about the tilt at each time."""

    ell: int
    top: ComplexArray  # (time,), with |top|^2 + |below|^2 = 1
    below: ComplexArray

    @classmethod
    def of(cls, ell: int, top: ComplexArray, below: ComplexArray) -> Equation:
        """From the even half of (l,l) and the odd half of (l,l-1)."""
        below = below * (2 * ell) ** -0.5
        size = np.hypot(np.abs(top), np.abs(below)) + 1e-20
        return cls(ell, top / size, below / size)

    def at(self, samples: IndexArray) -> Equation:
        return Equation(self.ell, self.top[samples], self.below[samples])

    def first_order(self) -> ComplexArray:
        return _capped(self.below * self.top.conj() / (np.abs(self.top) ** 2 + 1e-9))

    def linearised(self, tilt: ComplexArray) -> tuple[ComplexArray, ComplexArray, ComplexArray]:
        """The error at `tilt`, and its derivatives by the tilt and by its conjugate."""
        order, conjugate = 2 * self.ell - 1, tilt.conj()
        raised = (-1) ** self.ell * whole_power(conjugate, order - 1)
        mirrored = self.top.conj() + tilt * self.below.conj()
        error = tilt * self.top - self.below - raised * conjugate * mirrored
        return error, self.top - raised * conjugate * self.below.conj(), -order * raised * mirrored


def solved(equations: Sequence[Equation], tilt: ComplexArray, steps: int) -> tuple[ComplexArray, RealArray]:
    """Damped Gauss-Newton steps from `tilt`. Also returns the squared error before the last step."""
    for _ in range(steps):
        errors, slopes, crosses = np.swapaxes([equation.linearised(tilt) for equation in equations], 0, 1)
        gradient = (slopes.conj() * errors + crosses * errors.conj()).sum(axis=0)
        direct = (np.abs(slopes) ** 2 + np.abs(crosses) ** 2).sum(axis=0) + 0.003
        mixed = 2 * (slopes.conj() * crosses).sum(axis=0)
        step = (direct * gradient - mixed * gradient.conj()) / (direct**2 - np.abs(mixed) ** 2)
        tilt = _capped(tilt - step)
    return tilt, (np.abs(errors) ** 2).sum(axis=0)


def first_guess(equations: Sequence[Equation]) -> ComplexArray:
    """At a large tilt each l allows several; the one that all l share is then searched for."""
    guess = max(equations, key=lambda equation: equation.ell).first_order()
    large = np.flatnonzero(np.abs(guess) > 0.45)
    if len(equations) > 1 and large.size:
        guess[large] = _shared_root([equation.at(large) for equation in equations])
    return guess


def _shared_root(equations: Sequence[Equation]) -> ComplexArray:
    """Where all l share no root, one may be faulty: a root that two share exactly is then taken."""
    tilt, error = _best_of_starts(equations)
    unsettled = np.flatnonzero(error > _EXACT)
    for pair in combinations(equations, 2) if len(equations) > 2 and unsettled.size else ():
        found, pair_error = _best_of_starts([equation.at(unsettled) for equation in pair])
        better = pair_error < np.minimum(error[unsettled], _EXACT)
        tilt[unsettled[better]], error[unsettled[better]] = found[better], pair_error[better]
    return tilt


def _best_of_starts(equations: Sequence[Equation]) -> tuple[ComplexArray, RealArray]:
    found, errors = solved(equations, _STARTS + 0 * equations[0].top, 7)
    best = errors.argmin(axis=0), np.arange(errors.shape[1])
    return found[best], errors[best]


def whole_power(base: ComplexArray, exponent: int) -> ComplexArray:
    """Several times faster than NumPy's power of complex numbers."""
    if exponent == 1:
        return base
    half = whole_power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def _capped(tilt: ComplexArray) -> ComplexArray:
    return tilt * (LARGEST_TILT / np.maximum(np.abs(tilt), LARGEST_TILT))
