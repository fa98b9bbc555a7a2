"""From each detector's strain to a network: one band, a PSD for each, and no trace of the gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith.detector.conditioning.detector_noise import detector_psd, is_noise_free, psd_at
from wavesmith.detector.conditioning.inpainting import MOST_SAMPLES, hole_samples, with_holes
from wavesmith.detector.conditioning.segments import Excerpt, Segment
from wavesmith.detector.conditioning.transients import NEAR_TRIGGER_S
from wavesmith.detector.files.psd import Spectrum
from wavesmith.detector.files.strain import Strain
from wavesmith.detector.network import Network

LOWEST_HZ, HIGHEST_HZ = 10.0, 1024.0  # the widest default band
_MOST_GAPS_NAMED = 3


class UnusableDetectorError(InputError):
    """One detector's data cannot serve, though the others' may."""

    def __init__(self, message: str, detector: str = "") -> None:
        super().__init__(message)
        self.detector = detector


class GapError(UnusableDetectorError):
    """It has no data where the signal is, or should be."""


def gap_error(name: str, fault: str) -> GapError:
    return GapError(
        f"{name}: {fault}. Leave {name} out with --detectors, or give data without the gap.", name
    )


def condition_network(
    strains: Mapping[str, Strain],
    spectra: Mapping[str, Spectrum],
    trigger_gps: float,
    segment: Segment,
    f_min_hz: float | None = None,
    f_max_hz: float | None = None,
) -> Network:
    """Detectors that are not in `spectra` get a PSD from their own strain."""
    slowest_hz = min(strain.rate_hz for strain in strains.values())
    frequencies = band_frequencies(spectra, segment.duration_s, slowest_hz, f_min_hz, f_max_hz)
    excerpts, psds, remarks = [], [], []
    for name in sorted(strains):
        excerpt = _excerpt(name, strains[name], spectra.get(name), trigger_gps, segment, beside=True)
        _check_covered(excerpt, strains[name], trigger_gps)
        try:
            psd, said = detector_psd(excerpt, frequencies, spectra.get(name), f_min_hz)
        except InputError as error:
            raise UnusableDetectorError(str(error), name) from error
        excerpts.append(excerpt)
        psds.append(psd)
        remarks += said + _gap_remarks(excerpt, trigger_gps)
    silent = Network(
        tuple(sorted(strains)),
        trigger_gps,
        segment.duration_s,
        frequencies,
        np.zeros((len(psds), len(frequencies)), complex),
        np.array(psds),
        any(strain.synthetic for strain in strains.values()),
        segment.after_trigger_s,
        remarks=tuple(remarks),
    )
    used = np.flatnonzero(silent.whitener.any(axis=0))
    return _filled(silent.within(slice(used[0], used[-1] + 1)), excerpts)


def cut_elsewhere(
    network: Network, strains: Mapping[str, Strain], trigger_gps: float, segment: Segment
) -> Network:
    """Other data, of any length, with the band and the PSDs of `network`."""
    low_hz, high_hz = network.band_hz
    frequencies = band_frequencies({}, segment.duration_s, np.inf, low_hz, high_hz)
    spectra = [Spectrum(network.frequencies_hz, row) for row in network.psd]
    excerpts = [
        _excerpt(name, strains[name], spectrum, trigger_gps, segment, beside=False)
        for name, spectrum in zip(network.detectors, spectra, strict=True)
    ]
    moved = replace(
        network,
        trigger_gps=trigger_gps,
        duration_s=segment.duration_s,
        after_trigger_s=segment.after_trigger_s,
        frequencies_hz=frequencies,
        psd=np.array([psd_at(spectrum, frequencies) for spectrum in spectra]),
        holes=(),
        remarks=(),
    )
    return _filled(moved, excerpts)


def band_frequencies(
    spectra: Mapping[str, Spectrum],
    duration_s: float,
    rate_hz: float,
    f_min_hz: float | None,
    f_max_hz: float | None,
) -> RealArray:
    """By default as wide as the PSDs reach, and short of the anti-aliasing filter."""
    reach = {name: each.frequencies_hz[np.isfinite(each.density)][[0, -1]] for name, each in spectra.items()}
    lowest = max([LOWEST_HZ, *(low for low, _ in reach.values())])
    highest = min([HIGHEST_HZ, 0.45 * rate_hz, *(high for _, high in reach.values())])
    lowest, highest = lowest if f_min_hz is None else f_min_hz, highest if f_max_hz is None else f_max_hz
    if highest > rate_hz / 2:
        raise InputError(f"--f-max {highest:g} is above the strain's Nyquist frequency, {rate_hz / 2:g} Hz.")
    # Files often stop one bin short of a round number. A default band must keep the best frequencies.
    needed_low = min(lowest + 0.5, 60 if f_min_hz is None else np.inf)
    needed_high = max(highest - 0.5, 200 if f_max_hz is None else 0)
    for name, (low, high) in reach.items():
        if low > needed_low or high < needed_high:
            raise InputError(
                f"The PSD of {name} covers {low:g} to {high:g} Hz, which is not the whole band. "
                "Give a wider PSD, or set --f-min and --f-max inside it."
            )
    if not (lowest > 0 and (highest - lowest) * duration_s >= 16):
        raise InputError(
            f"The band {lowest:g} to {highest:g} Hz is empty or too narrow. Check --f-min and --f-max."
        )
    bins = np.arange(np.ceil(lowest * duration_s - 1e-6), np.floor(highest * duration_s + 1e-6) + 1)
    return bins / duration_s


def _excerpt(
    name: str, strain: Strain, spectrum: Spectrum | None, trigger_gps: float, segment: Segment, beside: bool
) -> Excerpt:
    excerpt = Excerpt.of(name, strain, trigger_gps, segment, beside)
    if spectrum is not None and is_noise_free(excerpt, spectrum):
        return replace(excerpt, noise_free=True)
    return excerpt.without_silences()


def _filled(network: Network, excerpts: Sequence[Excerpt]) -> Network:
    for excerpt in excerpts:
        if len(hole_samples(network, excerpt.holes)) > MOST_SAMPLES:
            raise gap_error(
                excerpt.detector, f"{len(excerpt.gaps_s)} gaps leave too little of the segment whole"
            )
    strain = np.array([excerpt.spectrum(network.frequencies_hz) for excerpt in excerpts])
    return with_holes(replace(network, strain=strain), [hole for each in excerpts for hole in each.holes])


def _check_covered(excerpt: Excerpt, strain: Strain, trigger_gps: float) -> None:
    name, end_gps = excerpt.detector, strain.end_gps
    if not strain.start_gps + NEAR_TRIGGER_S < trigger_gps < end_gps - NEAR_TRIGGER_S:
        raise InputError(
            f"{name}: the strain runs from GPS {strain.start_gps:.1f} to {end_gps:.1f}, which does not "
            f"hold the trigger at {trigger_gps:.1f}. Check --time."
        )
    for start_s, end_s in excerpt.gaps_s:
        if start_s < NEAR_TRIGGER_S and end_s > -NEAR_TRIGGER_S:
            span = f"from GPS {trigger_gps + start_s:.3f} to {trigger_gps + end_s:.3f}"
            raise gap_error(name, f"the strain is missing or zero {span}, at the trigger")


def _gap_remarks(excerpt: Excerpt, trigger_gps: float) -> list[str]:
    spans = [f"{trigger_gps + start:.2f} to {trigger_gps + end:.2f}" for start, end in excerpt.gaps_s]
    if not excerpt.holes:
        return []
    more = f", and in {len(spans) - _MOST_GAPS_NAMED} more gaps" if len(spans) > _MOST_GAPS_NAMED else ""
    return [
        f"{excerpt.detector}: there is no strain from GPS {', '.join(spans[:_MOST_GAPS_NAMED])}{more}. "
        "The analysis steps round that."
    ]
