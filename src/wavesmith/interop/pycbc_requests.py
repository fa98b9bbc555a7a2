"""PyCBC's keywords as a model's own. Each is either honoured or refused."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pycbc.waveform.waveform import FailedWaveformError, default_args

from wavesmith._util.errors import InputError
from wavesmith.interop.mode_array import with_modes
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.model_file import load_model
from wavesmith.waveform.modes import circularity
from wavesmith.waveform.units import SOLAR_MASS_S

_END_MF = 0.5  # far above the ringdown of any mode
_LATEST_START_M = -50.0  # the merger is never cut into
_CHIRPING = 0.9  # the least circularity of a mode whose frequency tells the time
_SPIN_COMPONENT = re.compile(r"(?:spin|chi|[sa])_?([12])_?([xyz])")
# `f_ref` would move only the zero of phase, which is the model's own.
_UNDERSTOOD = {
    *("approximant", "numrel_data", "mass1", "mass2", "distance", "inclination", "coa_phase", "mode_array"),
    *("delta_f", "delta_t", "f_lower", "f_final", "f_final_func", "f_ref"),
}


class OutsideModelError(InputError, FailedWaveformError, RuntimeError):
    """A source that the model does not describe. It is also what PyCBC's samplers expect of a failure.

    A mistake in the set-up is a plain InputError, so that `ignore-failed-waveforms` cannot hide it.
    """


@dataclass(frozen=True, eq=False)
class WaveformRequest:
    whole_model: Model
    model: Model  # with the modes that were asked for
    source: dict[str, float]  # the keywords of `model.polarizations`

    @classmethod
    def of(cls, given: Mapping[str, Any], lowest_hz: float | None) -> WaveformRequest:
        """`lowest_hz` is where the waveform must hold from; zero or None takes whatever the model has."""
        model = _model(given)
        given = {name: value for name, value in given.items() if value is not None}
        from_binary, used = _from_binary(model, given)
        own = {name: from_binary.get(name, given.get(name)) for name in ("total_mass", *model.parameters)}
        if lacking := [name for name, value in own.items() if value is None]:
            raise InputError(
                f"The wavesmith approximant needs {', '.join(lacking)}; mass1 and mass2 give the total mass."
            )
        source = {name: float(value) for name, value in own.items() if value is not None} | {
            "luminosity_distance": float(given["distance"]),
            "theta_jn": float(given["inclination"]),
            "phase": float(given["coa_phase"]),
        }
        try:
            _check_nothing_is_ignored(model, given, used)
            request = cls(model, with_modes(model, given.get("mode_array")), source)
            request._check_range(lowest_hz)
        except InputError as error:
            raise OutsideModelError(f"wavesmith: {error}") from error
        return request

    @property
    def mass_s(self) -> float:
        return self.source["total_mass"] * SOLAR_MASS_S

    @property
    def end_hz(self) -> float:
        return _END_MF / self.mass_s

    @property
    def taper_s(self) -> float:
        return self.model.transform.start_taper_m * self.mass_s

    def span_s(self, lowest_hz: float | None) -> tuple[float, float]:
        """From one taper before the dominant mode first reaches `lowest_hz`. A burst is always whole."""
        model = self.whole_model
        start_s, end_s = (model.times[[0, -1]] * self.mass_s).tolist()
        series = model.modes(**self._parameters)[model.dominant_mode]
        if lowest_hz and abs(circularity(series)) > _CHIRPING:
            step_s = model.transform.step_m * self.mass_s
            frequencies_hz = np.abs(np.angle(series[1:] * series[:-1].conj())) / (2 * np.pi * step_s)
            reached = (frequencies_hz >= lowest_hz) | (model.times[1:] >= _LATEST_START_M)
            start_s = max(start_s, float(model.times[reached.argmax()]) * self.mass_s - self.taper_s)
        return start_s, end_s

    @property
    def _parameters(self) -> dict[str, float]:
        return {name: self.source[name] for name in self.model.space.names}

    def _check_range(self, lowest_hz: float | None) -> None:
        self.model.space.checked(self._parameters)
        if not (0 < self.mass_s < math.inf and 0 < self.source["luminosity_distance"] < math.inf):
            raise InputError("The masses and the distance must be positive.")
        trusted_hz = self.model.lowest_trusted_mf / self.mass_s
        if lowest_hz and lowest_hz < trusted_hz:
            raise InputError(
                f"At {self.source['total_mass']:g} solar masses the model holds from {trusted_hz:.4g} Hz, "
                f"not from {lowest_hz:g} Hz. Raise f_lower or the mass; f_lower=0 gives all that it has."
            )


def _from_binary(model: Model, given: Mapping[str, Any]) -> tuple[dict[str, float], set[str]]:
    """What follows from PyCBC's masses and spins, and the names of the spins that this has used."""
    found, used = {}, set()
    # The model's first body is the heavier. Swapping the two turns the spins by pi about the orbital axis.
    swapped = given.get("mass2", 0) > given.get("mass1", math.inf)
    if given.get("mass1") and given.get("mass2"):
        masses = (given["mass1"], given["mass2"])
        found["total_mass"] = given.get("total_mass", sum(masses))
        if "mass_ratio" in model.parameters and (masses[0] != masses[1] or "mass_ratio" not in given):
            found["mass_ratio"] = max(masses) / min(masses)
    for name in model.parameters:
        if component := _SPIN_COMPONENT.fullmatch(name):
            body, axis = int(component[1]), component[2]
            keyword = f"spin{3 - body if swapped else body}{axis}"
            used.add(keyword)
            if given[keyword] or name not in given or name in default_args:
                found[name] = -given[keyword] if swapped and axis != "z" else given[keyword]
    # A model that is built from an approximant gives both holes one aligned `spin`.
    shared_spin = "spin" in model.parameters and model.provenance.get("options", {}).get("approximant")
    if shared_spin and given["spin1z"] == given["spin2z"] and (given["spin1z"] or "spin" not in given):
        found["spin"] = given["spin1z"]
        used |= {"spin1z", "spin2z"}
    for name, value in found.items():
        if name not in default_args and not math.isclose(given.get(name, value), value, rel_tol=1e-6):
            raise InputError(f"{name} is {given[name]:g}, but PyCBC's own keywords make it {value:g}.")
    return found, used


def _check_nothing_is_ignored(model: Model, given: Mapping[str, Any], used: set[str]) -> None:
    own = {name for name in model.parameters if not _SPIN_COMPONENT.fullmatch(name)}
    ignored = [
        f"{name} = {given[name]}"
        for name, default in default_args.items()
        if name in given and name not in _UNDERSTOOD | used | own and given[name] != (default or 0)
    ]
    if given.get("f_ref") and any(name[-1] != "z" and given[name] for name in used):
        ignored.append("f_ref, as its spins are those at the reference time of its runs")
    if ignored:
        raise InputError(
            f"The model cannot honour {', '.join(ignored)}. Its parameters are {', '.join(model.parameters)}."
        )


def _model(given: Mapping[str, Any]) -> Model:
    path = given.get("model") or given.get("numrel_data")
    if not path or not Path(path).is_file():
        raise InputError(
            f'The wavesmith approximant needs model="MODEL.h5", a file that exists; it was given {path!r}.'
        )
    return _loaded(str(Path(path).absolute()), Path(path).stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _loaded(path: str, modified_ns: int) -> Model:
    return load_model(path)
