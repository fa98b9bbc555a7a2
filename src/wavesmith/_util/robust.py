"""Statistics that a minority of faulty runs cannot move."""

import numpy as np

from wavesmith._util.arrays import BoolArray, IndexArray, RealArray, spans_of

FEWEST_PEERS = 4  # with fewer runs there is no telling what is normal


def spread(values: RealArray) -> RealArray:
    """The standard deviation about 0 down the first axis, from the lower three quarters of the sizes."""
    return np.quantile(np.abs(values), 0.75, axis=0, method="lower") / 1.15


def usual(values: RealArray, peers: BoolArray | slice = slice(None)) -> RealArray:
    """The upper quartile of the peers' finite values down the first axis; NaN where they are too few."""
    ordered = np.sort(values[peers], axis=0)  # NaNs go last
    if not len(ordered):
        return np.full(values.shape[1:], np.nan)
    count = np.isfinite(ordered).sum(axis=0)
    quartile = np.take_along_axis(ordered, np.asarray(np.maximum(3 * (count - 1) // 4, 0))[None], axis=0)[0]
    return np.where(count >= FEWEST_PEERS, quartile, np.nan)


def stretch_around(mask: BoolArray, index: int) -> slice:
    """The unbroken stretch of true values that holds `index`."""
    breaks: IndexArray = np.flatnonzero(~mask)
    return slice(breaks[breaks < index].max(initial=-1) + 1, breaks[breaks > index].min(initial=len(mask)))


def rms(series: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.abs(series) ** 2))) if series.size else 0.0


def stretches(mask: BoolArray, bridge: int = 0) -> list[slice]:
    """The stretches of true values. Those that `bridge` or fewer false values part are joined."""
    joined: list[slice] = []
    for start, stop in spans_of(mask):
        is_bridged = joined and start - joined[-1].stop <= bridge
        joined.append(slice(joined.pop().start if is_bridged else start, stop))
    return joined


def far_tail(values: RealArray, too_few: float) -> float:
    """A size that very few healthy runs exceed, extrapolated from the bulk as a power law."""
    if len(values) < 10:
        return too_few
    middle, high = np.quantile(values, [0.6, 0.85], method="lower")
    return float(high * np.clip(high / max(middle, 1e-30), 1.0, 2.0) ** 3)
