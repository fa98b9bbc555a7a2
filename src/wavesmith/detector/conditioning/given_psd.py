"""Holding a given PSD S against the strain: a periodogram over S should be 1, in bands and bin by bin."""

from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import BoolArray, RealArray, spans_of
from wavesmith._util.errors import InputError
from wavesmith.detector.conditioning.psd_estimation import running_medians

MOST_MISMATCH = 3.0  # as a factor in power
_TOLERATED = 1.25
_MOST_SENSITIVITY_OFF = 0.3  # the share that may lie in bands beyond MOST_MISMATCH
_FAINT_SHARE = 0.002  # of an inspiral's SNR squared
_MOST_LINES_NAMED = 6
_COULD_PASS_FOR_SIGNAL = 32.0  # a line's excess in the segment is the most ln L that it can give: an SNR of 8
_BANDS_PER_OCTAVE = 4
_ABOVE_THE_WALL_HZ = 40.0  # below it the noise changes by the minute, and often has no weight


@dataclass(frozen=True)
class Levels:
    """The strain's power over the PSD's, in broad bands."""

    edges_hz: RealArray  # (band + 1,)
    ratios: RealArray  # (band,)
    errors: RealArray  # relative

    @classmethod
    def in_bands(cls, frequencies_hz: RealArray, ratio: RealArray, seconds: float) -> Levels:
        """`ratio` was measured on `seconds` of strain, and is NaN in bins that are not used."""
        used_hz, ratio = frequencies_hz[np.isfinite(ratio)], ratio[np.isfinite(ratio)]
        count = max(round(_BANDS_PER_OCTAVE * np.log2(used_hz[-1] / used_hz[0])), 1)
        starts = np.unique(np.searchsorted(used_hz, np.geomspace(used_hz[0], used_hz[-1], count + 1)[:-1]))
        bands = np.split(ratio, starts[1:])
        widths_hz = np.array([len(band) for band in bands]) * (frequencies_hz[1] - frequencies_hz[0])
        return cls(
            np.append(used_hz[starts], used_hz[-1]),
            np.array([np.median(band) for band in bands]),
            1.3 / np.sqrt(widths_hz * seconds),
        )


def matched_level(
    name: str, frequencies_hz: RealArray, psd: RealArray, levels: Levels
) -> tuple[RealArray, list[str]]:
    """The PSD, scaled to the strain if the two differ by more than chance in a band that matters."""
    gathered = np.cumsum(frequencies_hz ** (-7 / 3) / psd)
    shares = np.diff(np.interp(levels.edges_hz, frequencies_hz, gathered / gathered[-1]))
    logs = np.log(levels.ratios + 1e-300)
    factors = np.abs(logs)
    far = factors > np.maximum(np.log(MOST_MISMATCH), 5 * levels.errors)
    in_strain = shares / (levels.ratios + 1e-30)
    shares = np.maximum(shares, in_strain / in_strain.sum())  # by the PSD, or by the noise as it is
    if shares[far].sum() > _MOST_SENSITIVITY_OFF:
        raise InputError(
            f"{name}: {_described(levels, far & (shares > 0.01))}, so that PSD is not this strain's. "
            f"Check that it is {name}'s, from then, and not scaled; or leave it out, to have one estimated."
        )
    matters = (shares * np.maximum(levels.ratios, 1) > 0.01) | (levels.edges_hz[1:] > _ABOVE_THE_WALL_HZ)
    off = matters & (factors > np.log(_TOLERATED) + 2.5 * levels.errors)
    if not off.any():
        return psd, []
    middles = np.log(levels.edges_hz[1:] * levels.edges_hz[:-1]) / 2
    if shares[off].sum() < _FAINT_SHARE:  # which is no reason to change the PSD where signals are heard
        logs = np.where(off, logs, 0.0)
    else:
        # Each band's own level is noisy, so it is used only where it stands out from the usual one.
        usual = float(np.median(logs[matters]))
        usual *= abs(usual) > np.log(_TOLERATED) / 2
        logs = np.where(np.abs(logs - usual) > 2.5 * levels.errors, logs, usual)
    scale = np.exp(np.interp(np.log(frequencies_hz), middles, logs))
    # So large a deficit may be a filter's, which would have cut the signal too.
    bands = np.clip(np.searchsorted(levels.edges_hz, frequencies_hz, "right") - 1, 0, len(logs) - 1)
    scale[(far & (levels.ratios < 1))[bands]] = np.inf
    cut = ", and is not used where it is over 3 times too high" * bool(np.isinf(scale).any())
    return psd * scale, [f"{name}: {_described(levels, off)}. The PSD was scaled to match the strain{cut}."]


def missing_lines(ratio: RealArray, averaged: float, in_segment: RealArray) -> BoolArray:
    """Where the strain has a narrow peak that the PSD lacks, out to the ends of its skirts.

    `ratio` is the strain's power over the PSD's, as a mean of about `averaged` independent periodograms.
    `in_segment` is the same for the analysed segment, in which a line must show too if it is to matter.
    """
    known = np.flatnonzero(np.isfinite(ratio))
    nodes = np.arange(0, len(known), 25)
    medians = running_medians(np.pad(ratio[known], 100, "reflect"), nodes + 100, np.full(len(nodes), 100))
    # The cube root of such a mean is nearly Gaussian (Wilson and Hilferty, PNAS 17, 684).
    spread = 1 / (3 * np.sqrt(averaged))
    relative = np.zeros(len(ratio))
    relative[known] = ratio[known] / (np.interp(np.arange(len(known)), nodes, medians) + 1e-300)
    peak, skirt = ((1 + sigmas * spread / (1 - spread**2)) ** 3 for sigmas in (5.0, 1.5))
    lines = np.zeros(len(ratio), bool)
    for start, stop in spans_of(np.convolve(relative > max(skirt, 1.5), np.ones(3), "same") > 0):
        excess = np.nansum(in_segment[start:stop] - 1)
        lines[start:stop] = relative[start:stop].max() > max(peak, 4.0) and excess > _COULD_PASS_FOR_SIGNAL
    return lines & np.isfinite(ratio)


def line_remarks(name: str, frequencies_hz: RealArray, ratio: RealArray, lines: BoolArray) -> list[str]:
    peaks = sorted(
        (start + int(ratio[start:stop].argmax()) for start, stop in spans_of(lines)),
        key=lambda at: -ratio[at] / frequencies_hz[at] ** 4,
    )
    if not peaks:
        return []
    named = ", ".join(f"{frequencies_hz[at]:.1f}" for at in sorted(peaks[:_MOST_LINES_NAMED]))
    more = f", and {len(peaks) - _MOST_LINES_NAMED} weaker ones" if len(peaks) > _MOST_LINES_NAMED else ""
    width_hz = lines.sum() * (frequencies_hz[1] - frequencies_hz[0])
    return [
        f"{name}: the strain has lines that its PSD lacks, at {named} Hz{more}. "
        f"Those bins, {width_hz:.3g} Hz in all, were taken out."
    ]


def _described(levels: Levels, chosen: BoolArray) -> str:
    bands = np.flatnonzero(chosen)
    ratios = " to ".join(dict.fromkeys(f"{pick(levels.ratios[chosen]):.2g}" for pick in (min, max)))
    return (
        f"between {levels.edges_hz[bands[0]]:.0f} and {levels.edges_hz[bands[-1] + 1]:.0f} Hz "
        f"the strain holds {ratios} times the power that its PSD says"
    )
