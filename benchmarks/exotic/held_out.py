"""Synthetic families on which no rule was set or mended. Whoever mends one on them must write new ones."""

import numpy as np
from scipy.special import expit

from benchmarks.exotic.shapes import between, chirp, fading, merger, phase_of


def lensed_inspirals(t, point, constants, order):
    """A point lens adds a fainter, later image, a quarter of a cycle off, which beats against the first."""
    (x, y, z), (a, b, _) = point, constants

    def image(times):
        amplitude, rate = chirp(times, between(z, 0.48, 0.55), between(z, 1.0, 0.8))
        return amplitude * fading(times) * np.exp(-1j * order * phase_of(times, rate))

    second = between(b, 0.2, 0.5) * between(y, 0.7, 1.2) * image(t - between(x, 12, between(a, 25, 60)))
    return 0.3 * (image(t) - 1j * second)


def phase_transitions(t, point, constants, order):
    """A remnant rings until its core turns to quarks. It shrinks, rings higher, and pulsates for a while."""
    (x, y, z), (a, b, _) = point, constants
    since = t - between(x, 50, between(a, 120, 280))
    turned, lifetime = expit(since / 7), between(z, 110, 170)
    pulsation = turned * np.exp(-np.hypot(since, 7) / 60) * np.sin(0.11 * since)
    rate = between(y, 0.24, 0.28) * (1 + between(b, 0.15, 0.4) * turned + 0.06 * pulsation)
    ringing = (
        between(y, 0.35, 0.5) * expit(t / 7) * np.exp(-np.hypot(t, 8) / lifetime) * (1 + 0.3 * pulsation)
    )
    return 0.15 * (merger(t, 11, 0.3, order, 9) + ringing * np.exp(-1j * order * phase_of(t, rate)))


def radial_infalls(t, point, constants, order):
    """A small body falls into a hole with a massive field: a slow precursor, a ring, and a power-law tail."""
    (x, y, z), (a, b, _) = point, constants
    precursor = (1 + (t / between(x, 12, 30)) ** 2) ** -1.0 * expit(-t / 5) * expit((t + 260) / 30)
    ringing = merger(t, 6, between(y, 0.36, 0.46), order, between(y, 11, 14))
    tail = expit((t - 15) / 8) * (1 + np.hypot(t, 10) / 30) ** (-5 / 6) * expit((520 - t) / 40)
    tail = (
        between(a, 0.05, 0.25) * between(x, 0.5, 1.2) * tail * np.exp(-1j * order * between(z, 0.1, 0.14) * t)
    )
    return 0.02 * (ringing - between(b, 0.2, 0.6) * precursor + tail)


def torus_instabilities(t, point, constants, order):
    """A lump grows in a torus and saturates, with its overtone. It drifts outwards as the torus drains."""
    (x, y, z), (a, b, _) = point, constants
    lump = expit(t / between(x, 22, 45)) * np.exp(-np.logaddexp(0, t / 30) * 30 / between(y, 70, 130))
    orbit = order * phase_of(t, between(z, 0.16, 0.2) * (1 - between(a, 0.1, 0.35) * expit((t - 60) / 70)))
    overtone = between(b, 0.2, 0.7) * between(x, 1.0, 0.6) * lump * np.exp(-0.5j * orbit)
    return 0.01 * lump * np.exp(-1j * orbit) * (1 + overtone)


BURSTS = {phase_transitions: (-180, 800), radial_infalls: (-480, 760), torus_instabilities: (-420, 800)}
INSPIRALS = {lensed_inspirals: (-1200, 190)}
