"""The user's data, from files, arrays or GWOSC, and stretches of it that hold no event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith._util.progress import announce
from wavesmith.detector.conditioning.pipeline import cut_elsewhere
from wavesmith.detector.conditioning.segments import Excerpt, Segment
from wavesmith.detector.files.psd import Spectrum, checked_spectrum, read_psd
from wavesmith.detector.files.quality import flag_remarks
from wavesmith.detector.files.strain import Strain, read_strain
from wavesmith.detector.geometry import detector
from wavesmith.detector.network import Network

_CLOSEST_TRIGGERS_S = 0.3  # the priors on time must not overlap
_FARTHEST_TRIGGER_S = 200.0  # the PSD must still hold


@dataclass(frozen=True, eq=False)
class Observation:
    trigger_gps: float
    strains: dict[str, Strain]
    spectra: dict[str, Spectrum]
    origin: dict[str, Any]  # what to ask for to get it again
    remarks: tuple[str, ...] = ()
    may_drop_detectors: bool = False  # the user named an event, and not its detectors

    @classmethod
    def gather(
        cls,
        event: str | None,
        time: float | None,
        strain: Mapping[str, Any] | None,
        psd: Mapping[str, Any] | None,
        detectors: Sequence[str] | None = None,
    ) -> Observation:
        """Strain is one path or several, or a `Strain`; a PSD is a path or a `Spectrum`. GWpy's serve too."""
        if bool(event) == bool(strain) or (strain and time is None):
            raise InputError(
                "Give either --event NAME, or --time GPS with --strain H1=FILE for each detector."
            )
        chosen, remarks = _chosen_detectors(detectors), list[str]()
        if event:
            from wavesmith.detector.files.gwosc_download import fetch_event

            announce(f"Fetching {event}")
            event_gps, strain, remarks = fetch_event(event, chosen)
            time = event_gps if time is None else time
        assert strain is not None and time is not None
        if not 0 < time < 2**31:
            raise InputError(f"--time is {time}. Give GPS seconds, such as 1126259462.4.")
        strain, psd = ({name.upper(): given for name, given in each.items()} for each in (strain, psd or {}))
        if absent := [name for name in chosen or () if name not in strain]:
            raise InputError(f"--detectors names {absent[0]}, for which there is no strain. Add its strain.")
        # A detector that is left out, by the user or by GWOSC's gaps, takes its PSD with it.
        strain = {name: given for name, given in strain.items() if name in (chosen or strain)}
        left_out = {name for name in psd.keys() - strain if chosen or any(name in each for each in remarks)}
        psd = {name: given for name, given in psd.items() if name not in left_out}
        for name in (*strain, *psd):
            detector(name)
            if name not in strain:
                raise InputError(
                    f"--psd names {name}, for which there is no strain. Leave it out, or add its strain."
                )
        announce("Reading the strain")
        strains = {name: _as_strain(name, given) for name, given in strain.items()}
        for first, second in combinations(strains, 2):
            if np.array_equal(strains[first].samples, strains[second].samples, equal_nan=True):
                raise InputError(
                    f"{first} and {second} were given the same strain. Give each detector its own file."
                )
        for name in () if event else strains:
            remarks += flag_remarks(name, strains[name].flags, time)
        origin = {"event": event, "strain": describe_inputs(strain), "psd": describe_inputs(psd)}
        return cls(float(time), strains, as_spectra(psd), origin, tuple(remarks), bool(event) and not chosen)

    def moved_by(self, offset_s: float) -> Observation:
        gps = round(self.trigger_gps + offset_s, 2)
        remark = (
            f"The time was moved by {gps - self.trigger_gps:+.2f} s, from the given {self.trigger_gps:.2f} "
            f"to GPS {gps:.2f}, where something louder lies."
        )
        return replace(self, trigger_gps=gps, remarks=(remark, *self.remarks))

    def without(self, name: str, cause: str) -> Observation:
        strains = {key: each for key, each in self.strains.items() if key != name}
        spectra = {key: each for key, each in self.spectra.items() if key != name}
        remarks = (*self.remarks, f"{name} is left out. {cause}")
        return replace(self, strains=strains, spectra=spectra, remarks=remarks)

    def off_source(self, network: Network, segment: Segment, count: int) -> list[Network]:
        """`network` with data from `count` other times, whose segments miss its own."""
        offsets = np.arange(segment.duration_s, _FARTHEST_TRIGGER_S, _CLOSEST_TRIGGERS_S)
        triggers = self.trigger_gps + np.concatenate([-offsets[::-1], offsets])
        reach_s = _FARTHEST_TRIGGER_S + segment.duration_s
        reach = Segment(2 * reach_s, reach_s, 0.0)
        for name in network.detectors:
            around = Excerpt.of(name, self.strains[name], self.trigger_gps, reach, beside=False)
            for start_s, end_s in around.without_silences().gaps_s:
                offsets = triggers - self.trigger_gps
                before = offsets + segment.after_trigger_s < start_s - 0.01
                triggers = triggers[before | (offsets - segment.before_trigger_s > end_s + 0.01)]
        if not 0 < count <= len(triggers):
            raise InputError(
                f"The strain has room for {len(triggers)} off-source times, not {count}. Ask for fewer, "
                "or give more strain."
            )
        chosen = triggers[np.linspace(0, len(triggers) - 1, count).round().astype(int)]
        return [cut_elsewhere(network, self.strains, gps, segment) for gps in chosen.tolist()]


def as_spectra(psd: Mapping[str, Any]) -> dict[str, Spectrum]:
    return {name: _as_spectrum(name, given) for name, given in psd.items()}


def describe_inputs(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Each detector's file, or list of files; None for arrays."""
    described: dict[str, Any] = {}
    for name, given in inputs.items():
        files = [str(path.absolute()) for path in _paths(given)]
        described[name] = files if len(files) > 1 else files[0] if files else None
    return described


def _paths(given: Any) -> list[Path]:
    several = given if isinstance(given, list | tuple) else [given]
    return [Path(each) for each in several] if all(isinstance(each, str | Path) for each in several) else []


def _chosen_detectors(detectors: Sequence[str] | None) -> list[str] | None:
    if detectors is None:
        return None
    listed = detectors.split(",") if isinstance(detectors, str) else detectors
    names = [name.strip().upper() for name in listed]
    if not names:
        raise InputError("--detectors is empty. Name one or more, like H1,L1.")
    for name in names:
        detector(name)
    return names


def _as_strain(name: str, given: Any) -> Strain:
    if isinstance(given, Strain):
        return given
    if paths := _paths(given):
        return read_strain(paths, name)
    if not hasattr(given, "sample_rate") or not hasattr(given, "t0"):
        raise InputError(
            f"The strain of {name} must be a path or several, a wavesmith.Strain or a GWpy TimeSeries."
        )
    return Strain(np.asarray(given.value, float), float(given.t0.value), float(given.sample_rate.value))


def _as_spectrum(name: str, given: Any) -> Spectrum:
    if isinstance(given, str | Path):
        return read_psd(Path(given), name)
    if isinstance(given, Spectrum):
        pair = given.frequencies_hz, given.density
    elif hasattr(given, "frequencies"):
        pair = given.frequencies.value, given.value
    else:
        raise InputError(f"The PSD of {name} must be a path, a wavesmith.Spectrum or a GWpy FrequencySeries.")
    return checked_spectrum(f"The PSD of {name}", *(np.asarray(values, float) for values in pair))
