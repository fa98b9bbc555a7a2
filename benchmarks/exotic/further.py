"""Synthetic families with long or fast signals, on which the rules were mended after those of `last`."""

import numpy as np
from scipy.special import expit

from benchmarks.exotic.shapes import between, chirp, merger, phase_of, pulse


def core_collapses(t, point, constants, order):
    """A bounce and a pause; then a mode whose pitch rises as the star shrinks, over a slow sloshing."""
    (x, y, z), (a, b, _) = point, constants
    since, lasts = t - between(y, 70, 130), between(a, 200, 380)
    rate = 0.12 + between(z, 0.25, 0.35) * expit((since - 0.5 * lasts) / (0.25 * lasts))
    excited = expit(since / 18) * expit((lasts - since) / 25)
    sloshing = between(b, 0.1, 0.5) * np.exp(-1j * order * between(y, 0.05, 0.065) * t)
    later = between(x, 0.45, 0.2) * excited * (np.exp(-1j * order * phase_of(t, rate)) + sloshing)
    return 0.02 * (between(x, 0.8, 1.3) * pulse(t, between(x, 11, 7), 0.4, order) + later)


def string_loops(t, point, constants, order):
    """A real mode that swells without turning as a loop shrinks, and then rings as a black hole."""
    (x, y, z), (a, b, _) = point, constants
    radius = between(x, 25, between(a, 50, 110))
    swell = np.exp(-np.logaddexp(0, -t / 5) * 5 / radius) * expit((t + 3 * radius) / (0.4 * radius))
    ringing = merger(t - 4, 5, between(z, 0.35, 0.4), order, between(y, 10, 13)).real
    return 0.03 * (between(b, 0.3, 0.8) * swell * expit(-t / 4) - between(y, 0.8, 1.2) * ringing)


def outspirals(t, point, constants, order):
    """No merger: one star overflows onto the other, the orbit widens again, and the donor wastes away."""
    (x, y, z), (a, b, _) = point, constants
    contact = between(x, 25, between(a, 45, 90))
    slower = between(z, 0.3, 0.6)
    amplitude, rate = chirp(
        -contact - np.hypot(t, 25) * (1 - slower * expit(t / 20)), 0.3, between(y, 1.0, 0.8)
    )
    donor = np.exp(-20 * np.logaddexp(0, t / 20) / between(y, 50, between(b, 70, 110)))
    return 0.3 * amplitude * donor * np.exp(-1j * order * phase_of(t, rate))


def bosenovae(t, point, constants, order):
    """A cloud grows exponentially and collapses, three times over. Its pitch drops as it fills."""
    (x, y, z), (a, b, _) = point, constants
    growth, filled = between(x, 30, between(a, 40, 60)), np.zeros_like(t)
    for count in range(3):
        since = t - count * growth * between(y, 2.5, 3.5)
        filled += between(b, 0.5, 0.8) ** count * np.exp(-np.logaddexp(-since / growth, since / 5))
    rate = between(z, 0.5, 0.58) * (1 - 0.12 * filled)
    return 0.01 * filled * np.exp(-1j * order * phase_of(t, rate))


def critical_collapses(t, point, constants, order):
    """Near the threshold of collapse, the field repeats itself on ever shorter scales, then disperses."""
    (x, y, z), (a, b, _) = point, constants
    smallest = between(a, 14, 22) * 2.2 ** (1 - x)
    scale = smallest + 8 * np.logaddexp(0, -t / 8)
    echoing = 1 + between(b, 0.15, 0.4) * np.cos(between(y, 5, 6.5) * np.log(scale))
    amplitude = (20 / scale) ** 0.5 * echoing * expit((t + 330) / 22) * expit(-t / between(z, 9, 14))
    return 0.05 * amplitude * np.exp(-1j * order * phase_of(t, between(z, 7, 8.5) / scale))


BURSTS = {
    core_collapses: (-120, 760),
    string_loops: (-650, 160),
    bosenovae: (-480, 560),
    critical_collapses: (-520, 160),
}
INSPIRALS = {outspirals: (-1200, 650)}
