"""The mismatch between two waveforms (Owen, gr-qc/9511032), with `<a|b> = sum_t conj(a) b`."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.parallel import thread_map
from wavesmith.waveform.modes import power
from wavesmith.waveform.resampling import tukey

_TUKEY_SHARE = 0.03
_PAIRS_PER_BATCH = 32  # keeps a batch in the processor's cache
_LAGS = np.arange(-5, 6)
_TO_POLYNOMIAL = np.linalg.inv(np.vander(_LAGS.astype(float), increasing=True))


def mismatch(first: ArrayLike, second: ArrayLike) -> RealArray:
    """`1 - max |<a|b>| / (|a| |b|)` over phase and over time shifts finer than a sample.

    The last axis is time, on one even grid. Both series get a Tukey window of 0.03 and are
    zero-padded; the PSD is flat. Against a series of zeros the mismatch is 1.
    """
    first, second = np.asarray(first, complex), np.asarray(second, complex)
    if first.shape[-1:] != second.shape[-1:] or first.ndim == 0 or first.shape[-1] < len(_LAGS):
        raise InputError(
            f"Series of shapes {first.shape} and {second.shape} cannot be compared. "
            f"Put both on one even grid of {len(_LAGS)} samples or more."
        )
    first, second = np.broadcast_arrays(first, second)
    size = first.shape[-1]
    rows, others, window = first.reshape(-1, size), second.reshape(-1, size), tukey(size, _TUKEY_SHARE)

    def batch(start: int) -> RealArray:
        pairs = slice(start, start + _PAIRS_PER_BATCH)
        return _best_match(rows[pairs] * window, others[pairs] * window)

    matches = np.concatenate(thread_map(batch, range(0, len(rows), _PAIRS_PER_BATCH)))
    return np.maximum(1.0 - matches, 0.0).reshape(first.shape[:-1])[()]


def _best_match(first: ComplexArray, second: ComplexArray) -> RealArray:
    padded = fft.next_fast_len(2 * first.shape[1], real=True)
    product = fft.fft(first, padded)
    product *= fft.fft(second, padded).conj()
    correlation = fft.ifft(product, overwrite_x=True)
    best = np.abs(correlation).argmax(axis=1)
    around_best = np.take_along_axis(correlation, (best[:, None] + _LAGS) % padded, axis=1)
    norms = np.sqrt(power(first) * power(second))
    return _peak_between_samples(around_best) / np.where(norms > 0, norms, np.inf)


def _peak_between_samples(around_best: ComplexArray) -> RealArray:
    """Newton's method on `|c|^2`, with c the polynomial through the samples around the best one."""
    polynomial = np.polynomial.polynomial
    curve = _TO_POLYNOMIAL @ around_best.T
    derivatives = [curve, polynomial.polyder(curve), polynomial.polyder(curve, 2)]
    lag = np.zeros(len(around_best))
    for _ in range(4):
        value, slope, bend = (polynomial.polyval(lag, terms, tensor=False) for terms in derivatives)
        curvature = np.abs(slope) ** 2 + (value.conj() * bend).real
        lag = np.clip(lag - (value.conj() * slope).real / np.where(curvature < 0, curvature, -np.inf), -1, 1)
    return np.maximum(np.abs(polynomial.polyval(lag, curve, tensor=False)), np.abs(around_best).max(axis=1))
