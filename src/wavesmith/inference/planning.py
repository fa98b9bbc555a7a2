"""The settings that follow from the model and the data: the segment and the range of masses."""

import math
from collections.abc import Sequence

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith.detector.conditioning.segments import Segment
from wavesmith.detector.network import TIME_REACH_S, Network
from wavesmith.surrogate.model import WaveformFamily
from wavesmith.waveform.modes import power
from wavesmith.waveform.units import SOLAR_MASS_S

_SENSITIVE_ABOVE_HZ = 20.0  # today's detectors gather under 2% of a signal's power below it
_ROLL_OFF_S = 1.0
_MERGER_LASTS_M = 60.0  # to either side of the peak
_HEAVIEST_BY_DEFAULT = 2000.0
_LONGEST_S = 128.0


def plan_segment(
    sources: Sequence[WaveformFamily],
    heaviest: float | None,
    f_min_hz: float | None,
    duration_s: float | None,
) -> Segment:
    heaviest = heaviest or _HEAVIEST_BY_DEFAULT
    return segment_for(signal_length_s(sources, heaviest, f_min_hz), heaviest, duration_s)


def segment_for(signal_s: float, heaviest: float, duration_s: float | None) -> Segment:
    """Long enough that the window is flat wherever the signal is in band, unless `duration_s` is given."""
    if duration_s is not None and not 1 <= duration_s <= _LONGEST_S:
        raise InputError(f"--duration is {duration_s:g} s. It must be from 1 to {_LONGEST_S:g} s.")
    margin_s = _ROLL_OFF_S + 1.5 * TIME_REACH_S
    merger_s = _MERGER_LASTS_M * heaviest * SOLAR_MASS_S
    after_s = max(2, math.ceil(margin_s + merger_s))
    if duration_s is None:
        duration_s = max(4, 2 * math.ceil((margin_s + max(signal_s, merger_s) + after_s) / 2))
        if duration_s > _LONGEST_S:
            raise InputError(
                f"These masses need {duration_s:g} s of data, over the limit of {_LONGEST_S:g}. Lower --mass."
            )
    return Segment(float(duration_s), float(min(after_s, duration_s / 2)), min(_ROLL_OFF_S, duration_s / 4))


def short_segment_remarks(signal_s: float, segment: Segment, was_given: bool) -> list[str]:
    if signal_s < segment.before_trigger_s - segment.roll_off_s:
        return []
    return [
        f"The segment of {segment.duration_s:g} s{', as given,' if was_given else ''} "
        f"tapers the start of a signal that lasts {signal_s:.1f} s."
    ]


def signal_length_s(sources: Sequence[WaveformFamily], heaviest: float, f_min_hz: float | None) -> float:
    """The longest in-band signal is the one whose window opens just as it enters the band."""
    lowest_hz = max(f_min_hz or 0.0, _SENSITIVE_ABOVE_HZ)
    return max(
        -float(each.times[0]) * min(heaviest * SOLAR_MASS_S, each.lowest_trusted_mf / lowest_hz)
        for each in sources
    )


def default_masses(sources: Sequence[WaveformFamily], network: Network) -> tuple[float, float]:
    """The masses at which the signal is in the sensitive band, and half of that band or more is trusted."""
    edge_hz, middle_hz, top_hz = map(network.sensitivity_quantile_hz, (0.01, 0.5, 0.97))
    bulk_mf, merger_mf = np.median([_typical_mf(source) for source in sources], axis=0)
    trusted_mf = max(source.lowest_trusted_mf for source in sources)
    heaviest = min(1.2 * merger_mf / (edge_hz * SOLAR_MASS_S), _HEAVIEST_BY_DEFAULT)
    lightest = max(trusted_mf / middle_hz, bulk_mf / top_hz) / SOLAR_MASS_S
    return _rounded(min(lightest, heaviest / 3)), _rounded(heaviest)


def trusted_above_hz(source: WaveformFamily, total_mass: float) -> float:
    return source.lowest_trusted_mf / (total_mass * SOLAR_MASS_S)


def _typical_mf(source: WaveformFamily) -> tuple[float, float]:
    """The median frequency of the dominant mode's strain, and where its psi4 is loudest."""
    rows = source.waveforms(source.space.spread(5))[source.dominant_mode]
    prepared = source.transform.prepared(source.dominant_mode, rows)
    mf = np.arange(max(source.lowest_trusted_mf, 0.01), 0.3, 0.001)
    strain = source.transform.spectra(np.vstack([prepared.real, prepared.imag])).strain(mf)
    density = power(strain)
    return float(np.interp(density.sum() / 2, np.cumsum(density), mf)), float(mf[(density * mf**4).argmax()])


def _rounded(mass: float) -> float:
    return float(f"{mass:.2g}")
