"""One of LAL's models of two black holes, as a source."""

import difflib
import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial

import lalsimulation
import numpy as np
from numpy.typing import ArrayLike

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.parallel import process_pool
from wavesmith.sources.binary_quantities import spin_columns
from wavesmith.sources.lal_calls import NYQUIST_MF, STRAIN_UNIT, LalModel, quietly
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.waveform.units import SOLAR_MASS_S

DEFAULT_F_REF_HZ = 20.0
_OF_BLACK_HOLES = re.compile(r"(IMRPhenom|S?EOBNR|NRSur7|NRHybSur|TEOBResumS)(?!.*(Tidal|NSBH|v\dT))")
_WIDEST = (20.0, 1.0)  # mass ratio and spin
_OWN_RANGE = {"NRSur7dq2": (2.0, 0.8), "NRSur7dq4": (6.0, 1.0), "NRHybSur3dq8": (10.0, 0.91)}
_EOB_START_MF = 10.5**-1.5 / math.pi  # LAL's least separation is 10.5 M
_LATE_INSPIRAL_MF = 0.03
_SURROGATE_START_MF = 0.0065
_DATA_FILES = {"NRSur7dq2": "NRSur7dq2.h5", "NRSur7dq4": "NRSur7dq4_v1.0.h5"}
_PROBE = {"total_mass": 150.0, "mass_ratio": 1.8, "theta_jn": 1.0, "phase": 0.9, "chi_1": 0.4, "chi_2": -0.2}
_PROBE_TILTED = {"a_1": 0.7, "a_2": 0.5, "tilt_1": 1.2, "tilt_2": 2.0, "phi_12": 1.0, "phi_jl": 0.7}
_SILENT, _MOST_ORDERS = 2.5e-3, 10
_PROBED_HZ = np.arange(20.0, 150.0, 2.0)


@cache
def approximant_names() -> list[str]:
    codes = range(lalsimulation.NumApproximants)
    made = (
        lalsimulation.SimInspiralImplementedFDApproximants,
        lalsimulation.SimInspiralImplementedTDApproximants,
    )
    names = (
        lalsimulation.SimInspiralGetStringFromApproximant(code)
        for code in codes
        if any(can(code) for can in made)
    )
    return [name for name in names if _OF_BLACK_HOLES.match(name)]


def similar_approximants(name: str) -> list[str]:
    known = {each.lower(): each for each in approximant_names()}
    near = difflib.get_close_matches(name.lower(), known, 4) or [
        each for each in known if each.endswith(name.lower())
    ]
    return [known[each] for each in near]


@dataclass(frozen=True, eq=False)
class Approximant:
    """Spins are stated at `f_ref_hz`. A model in time starts there, or at `f_min_hz` if that is lower."""

    name: str
    f_ref_hz: float = DEFAULT_F_REF_HZ
    f_min_hz: float = DEFAULT_F_REF_HZ
    synthetic: bool = False
    lowest_trusted_mf: float = 0.0

    @cached_property
    def model(self) -> LalModel:
        from_zero = lalsimulation.SimInspiralGetAllowZeroMinFreqFromApproximant(self._code)
        start_hz = self.f_ref_hz if self.starts_at_f_ref else min(self.f_ref_hz, self.f_min_hz)
        whole_length = from_zero == lalsimulation.SIM_INSPIRAL_ALLOW_ZERO_FMIN
        return LalModel(self._code, self.f_ref_hz, 0.0 if whole_length else start_hz)

    @property
    def starts_at_f_ref(self) -> bool:
        """Whether LAL ignores the reference frequency, and takes the spins where the waveform starts."""
        return (
            lalsimulation.SimInspiralGetSpinFreqFromApproximant(self._code)
            == lalsimulation.SIM_INSPIRAL_SPINS_FLOW
        )

    def highest_start_hz(self, total_mass: float) -> float:
        """Of a model in time, whose start and reference must lie in the inspiral."""
        if lalsimulation.SimInspiralImplementedFDApproximants(self._code):
            return math.inf
        return (_EOB_START_MF if "EOB" in self.name else _LATE_INSPIRAL_MF) / (total_mass * SOLAR_MASS_S)

    @property
    def lightest(self) -> float:
        """The total mass below which a surrogate's runs begin above the reference frequency."""
        return _SURROGATE_START_MF / (self.f_ref_hz * SOLAR_MASS_S) if self.name.startswith("NRSur") else 0.0

    @cached_property
    def space(self) -> ParameterSpace:
        ratio, spin = _OWN_RANGE.get(self.name, _WIDEST)
        ranges = {"mass_ratio": (1.0, ratio)}
        support = lalsimulation.SimInspiralGetSpinSupportFromApproximant(self._code)
        if support == lalsimulation.SIM_INSPIRAL_PRECESSINGSPIN:
            ranges |= dict.fromkeys(("a_1", "a_2"), (0.0, spin)) | dict.fromkeys(
                ("tilt_1", "tilt_2"), (0.0, math.pi)
            )
            ranges |= dict.fromkeys(("phi_12", "phi_jl"), (0.0, 2 * math.pi))
        elif support != lalsimulation.SIM_INSPIRAL_SPINLESS:
            ranges |= dict.fromkeys(("chi_1", "chi_2"), (-spin, spin))
        lower, upper = np.array(list(ranges.values())).T
        return ParameterSpace(tuple(ranges), lower, upper, np.char.startswith(list(ranges), "phi"), None)

    @cached_property
    def quick_orders(self) -> tuple[int, ...] | None:
        """The orders of `LalModel.batch`, if LAL makes each of them at any frequencies."""
        probe = self._probe
        binaries = self._probe_as_batch | {"phase": np.zeros(1)}
        model = Approximant(self.name).model
        with quietly(), suppress(RuntimeError):
            whole = model.at_frequencies(probe, _PROBED_HZ) / STRAIN_UNIT
            for orders in ((2,), (1, 2, 3, 4)):
                parts = model.batch(binaries, _PROBED_HZ, orders)[0]
                summed = np.tensordot(np.exp(1j * probe["phase"] * np.array(orders)), parts, 1)
                if np.linalg.norm(summed - whole) < 1e-4 * np.linalg.norm(whole):
                    return orders
        return None

    @cached_property
    def orders(self) -> tuple[int, ...] | None:
        """Those that add up to the wave. None where the phase also changes the motion, as in NRSur7dq4."""
        if self.quick_orders:
            return self.quick_orders
        heard = [m for m, size in self._harmonics.items() if size > _SILENT * max(self._harmonics.values())]
        # A short wave that is made in time spills into negative orders.
        return tuple(range(heard[0], heard[-1] + 1)) if heard[-1] - heard[0] < _MOST_ORDERS else None

    @property
    def phase_sense(self) -> int:
        """1 if the wave turns mainly as `exp(2 i phase)`, and -1 if against it."""
        return 1 if self.quick_orders or self._harmonics[2] > self._harmonics[-2] else -1

    @property
    def guide(self) -> Approximant:
        """A quick model with the same parameters, for the search. It is this one where that is quick."""
        if self.quick_orders:
            return self
        return Approximant("IMRPhenomXPHM" if "a_1" in self.space.names else "IMRPhenomXHM", self.f_ref_hz)

    def check_available(self) -> None:
        """A model that lacks its data may end the process, so it is tried in another."""
        trial = partial(self._probed_model.batch, self._probe_as_batch, _PROBED_HZ, (0,), 2.0)
        if self.name.startswith("IMRPhenom"):  # which have no data files
            made = trial()
        else:
            with process_pool(1, silent=True) as pool:
                future = pool.submit(trial)
                made = np.array(np.nan) if future.exception() else future.result()
        if not np.isfinite(made).all():
            needs = _DATA_FILES.get(self.name, "its data files, if it has any,")
            raise InputError(
                f"LAL cannot make {self.name} here. Put {needs} in a folder on LAL_DATA_PATH, which is "
                f"{os.environ.get('LAL_DATA_PATH') or 'not set'}. "
                "LAL's data are at https://git.ligo.org/waveforms/software/lalsuite-waveform-data."
            )

    @cached_property
    def _harmonics(self) -> dict[int, float]:
        """The size of each order in one precessing binary's wave."""
        orders = range(-5, 7)
        parts = self._probed_model.batch(self._probe_as_batch, _PROBED_HZ, orders, 2.0)[0] * _PROBED_HZ
        return {m: float(np.linalg.norm(part)) for m, part in zip(orders, parts, strict=True)}

    @property
    def _probed_model(self) -> LalModel:
        low_hz = math.floor(min(DEFAULT_F_REF_HZ, self.highest_start_hz(_PROBE["total_mass"])))
        return Approximant(self.name, low_hz, low_hz).model

    def polarizations(
        self,
        /,
        frequencies: ArrayLike,
        total_mass: float,
        luminosity_distance: float,
        theta_jn: float,
        phase: float,
        **parameters: float,
    ) -> dict[str, ComplexArray]:
        """As a model's. `frequencies` are positive, and neighbouring multiples of one step.

        A quick model is made at each of them. On an even grid LAL would interpolate between a few.
        """
        binary = {"total_mass": total_mass, "theta_jn": theta_jn, "phase": phase, **parameters}
        grid_hz, wave = np.asarray(frequencies, float), np.zeros((2, np.size(frequencies)), complex)
        try:
            with quietly():
                if not self.quick_orders:
                    wave = self.model.on_even_grid(binary, grid_hz, grid_hz[1] - grid_hz[0])
                elif (heard := grid_hz * total_mass * SOLAR_MASS_S < NYQUIST_MF).any():
                    wave[:, heard] = self.model.at_frequencies(binary, grid_hz[heard])
        except RuntimeError as error:
            raise InputError(f"{self.name} cannot make the binary {binary}.") from error
        return {"plus": wave[0] / luminosity_distance, "cross": wave[1] / luminosity_distance}

    def derived(self, /, **parameters: ArrayLike) -> dict[str, RealArray]:
        return spin_columns({name: np.asarray(values, float) for name, values in parameters.items()})

    @property
    def _code(self) -> int:
        return lalsimulation.GetApproximantFromString(self.name)

    @property
    def _probe(self) -> dict[str, float]:
        wanted = ("total_mass", "theta_jn", "phase", *self.space.names)
        return {name: (_PROBE | _PROBE_TILTED)[name] for name in wanted}

    @property
    def _probe_as_batch(self) -> dict[str, RealArray]:
        return {name: np.array([value]) for name, value in self._probe.items()}
