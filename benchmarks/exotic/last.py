"""Synthetic families that were written after the faults that `later` showed were mended."""

import numpy as np
from scipy.special import expit

from benchmarks.exotic.shapes import between, chirp, fading, merger, phase_of, pulse


def disruptions(t, point, constants, order):
    """An inspiral that is cut off early, the more so the softer the star, with a weak ringdown after it."""
    (x, y, z), (a, b, _) = point, constants
    amplitude, rate = chirp(t, between(z, 0.4, 0.48), between(y, 1.0, 0.7))
    torn = between(x, 15, -between(a, 20, 90))
    left = between(b, 0.02, 0.1) + expit((torn - t) / between(y, 8, 14))
    return 0.25 * amplitude * left * fading(t) * np.exp(-1j * order * phase_of(t, rate))


def slow_ringdowns(t, point, constants, order):
    """Towards an extremal spin the ringdown lasts ever longer, and overtones flatten its start."""
    (x, y, z), (a, _, _) = point, constants
    decay, rate = 12 * between(a, 3, 8) ** x, between(x, 0.55, 0.85)
    main = merger(t, between(y, 9, 16), rate, order, decay)
    return between(z, 0.3, 0.36) * (main - 0.3 * x * merger(t - 6, 6, 0.97 * rate, order, decay / 3))


def recollisions(t, point, constants, order):
    """Two stars pass through one another, fall back, and do so again, each time sooner and louder."""
    (x, y, z), (a, b, _) = point, constants
    flight = between(x**2, 60, between(a, 120, 260))
    passes = sum(
        between(b, 0.45, 0.8) ** count
        * pulse(t + flight * (count + 0.25 * count**2), between(y, 10, 15), 0.3, order)
        for count in (1, 2)
    )
    return 0.05 * (passes * np.exp(2j * order * z) + merger(t, 9, between(z, 0.38, 0.44), order))


def afterglows(t, point, constants, order):
    """A merger, and then a cloud that takes up a slow, faint tone of its own."""
    (x, y, z), (a, b, _) = point, constants
    grown = expit((t - between(x, 40, between(a, 100, 300))) / 25) * np.exp(
        -np.logaddexp(0, t / between(y, 250, 500))
    )
    tone = between(b, 0.1, 0.4) * grown * np.exp(-1j * order * between(z, 0.12, 0.16) * t)
    return 0.2 * (merger(t, between(y, 10, 13), between(x, 0.5, 0.45), order) + tone)


BURSTS = {slow_ringdowns: (-200, 600), recollisions: (-900, 150), afterglows: (-180, 900)}
INSPIRALS = {disruptions: (-1100, 130)}
