"""PyCBC's waveform plug-ins: `approximant="wavesmith"` with `model="MODEL.h5"`.

`mass1 + mass2` is the total mass. The model's own parameters are further keywords; a `mass_ratio` that is
not given follows from the masses.
"""

import math
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wavesmith.errors import InputError

if TYPE_CHECKING:
    from wavesmith.surrogate.model import Model


def frequency_domain(**given: Any) -> tuple[Any, Any]:
    from pycbc.types import FrequencySeries

    model, source = _source(given)
    delta_f, mass_s = given["delta_f"], _mass_s(source)
    highest_hz = given.get("f_final") or 0.5 / mass_s  # far above the ringdown of any mode
    frequencies = delta_f * np.arange(int(highest_hz / delta_f) + 1)
    strain = model.polarizations(frequencies, **source)
    # PyCBC's frequency-domain waveforms peak at the end of their period.
    plus, cross = (
        FrequencySeries(
            strain[name] * (frequencies >= (given.get("f_lower") or 0.0)), delta_f, epoch=-1 / delta_f
        )
        for name in ("plus", "cross")
    )
    return plus, cross


def time_domain(**given: Any) -> tuple[Any, Any]:
    """The model's whole window, whatever `f_lower` is."""
    from pycbc.types import TimeSeries

    model, source = _source(given)
    first, last = model.times[[0, -1]] * _mass_s(source) / given["delta_t"]
    times = given["delta_t"] * np.arange(math.floor(first), math.ceil(last) + 1)
    strain = model.time_domain_polarizations(times, **source)
    plus, cross = (TimeSeries(strain[name], given["delta_t"], epoch=times[0]) for name in ("plus", "cross"))
    return plus, cross


def _mass_s(source: dict[str, float]) -> float:
    from wavesmith.waveform.units import SOLAR_MASS_S

    return source["total_mass"] * SOLAR_MASS_S


def _source(given: dict[str, Any]) -> tuple["Model", dict[str, float]]:
    path = given.get("model") or given.get("numrel_data")
    if not path or not Path(path).is_file():
        raise InputError(
            f'The wavesmith approximant needs model="MODEL.h5", a file that exists; it was given {path!r}.'
        )
    model = _loaded(str(path), Path(path).stat().st_mtime_ns)
    masses = [given[name] for name in ("mass1", "mass2") if given.get(name)]
    if len(masses) == 2:
        given = {"total_mass": sum(masses), "mass_ratio": max(masses) / min(masses)} | given
    if lacking := [name for name in ("total_mass", *model.parameters) if given.get(name) is None]:
        raise InputError(
            f"The wavesmith approximant needs {', '.join(lacking)}; mass1 and mass2 give the total mass."
        )
    return model, {
        "luminosity_distance": given["distance"],
        "theta_jn": given["inclination"],
        "phase": given["coa_phase"],
        **{name: given[name] for name in ("total_mass", *model.parameters)},
    }


@lru_cache(maxsize=4)
def _loaded(path: str, modified_ns: int) -> "Model":
    # PyCBC imports every plug-in when it starts, so nothing slow is imported until a model is used.
    from wavesmith.surrogate.model_file import load_model

    return load_model(path)
