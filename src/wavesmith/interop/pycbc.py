"""PyCBC's waveform plug-ins: `approximant="wavesmith"` with `model="MODEL.h5"`.

PyCBC imports every plug-in when it starts, so nothing slow is imported until a model is used.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from wavesmith.interop.pycbc_requests import WaveformRequest


def frequency_domain(**given: Any) -> tuple[Any, Any]:
    from pycbc.types import FrequencySeries

    request, delta_f = _request(given, given.get("f_lower")), given["delta_f"]
    frequencies = delta_f * np.arange(int((given.get("f_final") or request.end_hz) / delta_f) + 1)
    strain = request.model.polarizations(frequencies, **request.source)
    # PyCBC's frequency-domain waveforms peak at the end of their period.
    plus, cross = (
        FrequencySeries(
            strain[name] * (frequencies >= (given.get("f_lower") or 0.0)), delta_f, epoch=-1 / delta_f
        )
        for name in ("plus", "cross")
    )
    return plus, cross


def frequency_sequence(**given: Any) -> tuple[Any, Any]:
    """At `sample_points` in Hz, as relative binning asks."""
    from pycbc.types import Array

    frequencies = np.asarray(given["sample_points"], float)
    request = _request(given, frequencies.min())
    strain = request.model.polarizations(frequencies, **request.source)
    return Array(strain["plus"]), Array(strain["cross"])


def time_domain(**given: Any) -> tuple[Any, Any]:
    """Whole from `f_lower` on, and tapered before it."""
    from pycbc.types import TimeSeries

    from wavesmith.waveform.resampling import ramp

    request, delta_t = _request(given, given.get("f_lower")), given["delta_t"]
    start_s, end_s = request.span_s(given.get("f_lower"))
    times = delta_t * np.arange(math.floor(start_s / delta_t), math.ceil(end_s / delta_t) + 1)
    strain = request.model.time_domain_polarizations(times, **request.source)
    is_cut = start_s > request.span_s(None)[0]  # the model's own window opens with a taper already
    taper = ramp((times - start_s) / request.taper_s) if is_cut else 1.0
    plus, cross = (TimeSeries(strain[name] * taper, delta_t, epoch=times[0]) for name in ("plus", "cross"))
    return plus, cross


def length_in_time(**given: Any) -> float:
    """In seconds, from `f_lower` to the end of the ringdown."""
    start_s, end_s = _request(given, None).span_s(given.get("f_lower"))
    return end_s - start_s


def end_frequency(**given: Any) -> float:
    """In Hz."""
    return _request(given, None).end_hz


def _request(given: dict[str, Any], lowest_hz: float | None) -> WaveformRequest:
    from wavesmith.interop.pycbc_requests import WaveformRequest

    return WaveformRequest.of(given, lowest_hz)
