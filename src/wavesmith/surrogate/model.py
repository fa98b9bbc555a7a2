"""A surrogate model, as its user sees it."""

import math
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.held_out import HeldOut
from wavesmith.surrogate.interpolants import Interpolant
from wavesmith.surrogate.schema import write_model
from wavesmith.surrogate.uncertainty import Uncertainty
from wavesmith.waveform.fourier import Transform
from wavesmith.waveform.harmonics import polarised
from wavesmith.waveform.modes import Mode, Quantity, power, with_partners
from wavesmith.waveform.resampling import resampled
from wavesmith.waveform.units import SOLAR_MASS_MPC, SOLAR_MASS_S

# The derived quantity that turns a source-frame mass into a boson mass.
MASS_PRODUCT = "adm_mass*field_mass"


class Waveforms(Protocol):
    """What a method has fitted."""

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        """From (point, parameter), which is not checked, to each fitted mode as (point, time)."""

    def describe(self, mode: Mode) -> str: ...


@dataclass(frozen=True, eq=False, repr=False)
class WaveformFamily:
    """Waveforms over a region of parameter space: all that inference needs. One run has no parameters."""

    space: ParameterSpace
    transform: Transform
    dominant_mode: Mode
    fitted_modes: tuple[Mode, ...]  # a -m partner is absent where symmetry implies it
    waveforms: Waveforms
    lowest_trusted_mf: float
    derived_names: tuple[str, ...]
    derived_values: Interpolant | None
    synthetic: bool

    @property
    def times(self) -> RealArray:
        """In M; 0 is the dominant mode's peak."""
        return self.transform.times

    @property
    def quantity(self) -> Quantity:
        return self.transform.quantity

    @property
    def parameters(self) -> dict[str, tuple[float, float]]:
        """Each parameter's trained range."""
        return dict(self.space.ranges)

    def modes(self, /, **parameters: ArrayLike) -> dict[Mode, ComplexArray]:
        """`r M psi4` or `r h / M` on `times`, for both signs of m. Arrays of parameters add leading axes."""
        points, shape = self.space.checked(parameters)
        modes = with_partners(self.waveforms(points))
        return {
            mode: rows.reshape(*shape, rows.shape[1]) if shape else rows[0] for mode, rows in modes.items()
        }

    def derived(self, /, **parameters: ArrayLike) -> dict[str, RealArray]:
        """The catalog's other columns, interpolated over the parameters."""
        points, shape = self.space.checked(parameters)
        columns: RealArray = self.derived_values(points).T if self.derived_values else np.empty(0)
        return dict(zip(self.derived_names, (values.reshape(shape)[()] for values in columns), strict=True))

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
        """The strain in 1/Hz at `frequencies` in Hz, in Bilby's conventions, with its peak at t = 0.

        `total_mass` is in solar masses in the detector frame, and `luminosity_distance` in Mpc. Below
        `lowest_trusted_mf / total_mass` the values show the window and numerical drift, not the source.
        """
        frequencies = np.asarray(frequencies, float)
        if frequencies.size and not (frequencies.min() >= 0 and frequencies.max() < math.inf):
            raise InputError("Frequencies must be finite and not negative.")
        modes = self._at_one_point(total_mass, luminosity_distance, theta_jn, phase, parameters)
        both = self.spectrum_of(modes, frequencies.ravel(), total_mass, luminosity_distance, theta_jn, phase)
        return {"plus": both[0].reshape(frequencies.shape), "cross": both[1].reshape(frequencies.shape)}

    def time_domain_polarizations(
        self,
        /,
        times: ArrayLike,
        total_mass: float,
        luminosity_distance: float,
        theta_jn: float,
        phase: float,
        **parameters: float,
    ) -> dict[str, RealArray]:
        """The strain at `times`, in seconds from the peak; otherwise as `polarizations`."""
        times = np.asarray(times, float)
        if not np.isfinite(times).all():
            raise InputError("Times must be finite.")
        modes = self._at_one_point(total_mass, luminosity_distance, theta_jn, phase, parameters)
        plus, cross = self._towards_observer(modes, theta_jn, phase)
        series = self.transform.strain_in_time(plus - 1j * cross, self.lowest_trusted_mf)
        strain = resampled(self.times, series[None], times.ravel() / (total_mass * SOLAR_MASS_S))
        strain = (strain * (total_mass * SOLAR_MASS_MPC / luminosity_distance)).reshape(times.shape)
        return {"plus": strain.real.copy(), "cross": -strain.imag}

    def spectrum_of(
        self,
        modes: dict[Mode, ComplexArray],
        frequencies_hz: RealArray,
        total_mass: float,
        luminosity_distance: float,
        theta_jn: float,
        phase: float,
    ) -> ComplexArray:
        """Rows h+ and hx, of any series laid out like one point of `waveforms`."""
        mf = frequencies_hz * (total_mass * SOLAR_MASS_S)
        spectra = self.transform.spectra(self._towards_observer(modes, theta_jn, phase), mf.max(initial=0))
        return spectra.strain(mf, total_mass**2 * SOLAR_MASS_S * SOLAR_MASS_MPC / luminosity_distance).T

    def batches(self, points: RealArray) -> list[RealArray]:
        """`points` in pieces whose waveforms fit in the processor's cache."""
        size = max(32, 200_000 // (len(self.times) * len(self.fitted_modes)))
        return [points[start : start + size] for start in range(0, len(points), size)]

    def _towards_observer(self, modes: dict[Mode, ComplexArray], theta_jn: float, phase: float) -> RealArray:
        """Rows h+ and hx, as `transform.prepared` leaves them."""
        # Preparing is linear, and the same for all modes but a strain's m = 0, which can end on a step.
        stepped = [mode for mode in modes if not mode[1] and self.quantity == "strain"]
        groups = [group for group in (stepped, [mode for mode in modes if mode not in stepped]) if group]
        rows = [self.transform.prepared(each[0], polarised(modes, each, theta_jn, phase)) for each in groups]
        return reduce(np.add, rows)

    def _at_one_point(
        self, total_mass: float, distance: float, theta_jn: float, phase: float, parameters: dict[str, float]
    ) -> dict[Mode, ComplexArray]:
        points, shape = self.space.checked(parameters)
        if shape or not all(
            isinstance(each, float) or not np.ndim(each) for each in (total_mass, distance, theta_jn, phase)
        ):
            raise InputError("Polarisations are for one source at a time. Give numbers, not arrays.")
        if not (0 < total_mass < np.inf and 0 < distance < np.inf and math.isfinite(theta_jn + phase)):
            raise InputError("total_mass and luminosity_distance must be positive, and the angles finite.")
        return {mode: rows[0] for mode, rows in self.waveforms(points).items()}


@dataclass(frozen=True, eq=False, repr=False)
class Model(WaveformFamily):
    """A surrogate fitted to a catalog, with what is known of its error and its origin."""

    method: str
    held_out: HeldOut
    uncertainty: Uncertainty
    remarks: tuple[str, ...]
    provenance: dict[str, Any]

    def __repr__(self) -> str:
        label = ", synthetic" if self.synthetic else ""
        return f"Model({self.method}, {self.quantity}, over {', '.join(self.space.names)}{label})"

    @property
    def too_poor(self) -> bool:
        """Whether its typical error would be seen in any signal that can be detected."""
        return self.held_out.too_poor(self.dominant_mode)

    @property
    def caveats(self) -> list[str]:
        """What must be said beside anything that is made from this model."""
        left_out = self.provenance["left_out"].items()
        return [
            *self.held_out.caveats(self.dominant_mode),
            *(f"The model was built without {name}: {why}" for name, why in left_out),
            *self.provenance.get("caveats", ()),
        ]

    def error(self, /, **parameters: ArrayLike) -> RealArray:
        """The mismatch of the dominant mode to expect against a new simulation there."""
        points, shape = self.space.checked(parameters)
        return self.uncertainty.mismatch(points, self.dominant_power(points)).reshape(shape)[()]

    def amplitude_error(self, /, **parameters: ArrayLike) -> RealArray:
        """The relative error to expect in its amplitude, and so in a distance. No mismatch sees it."""
        points, shape = self.space.checked(parameters)
        return self.amplitude_error_at(points, self.dominant_power(points)).reshape(shape)[()]

    def amplitude_error_at(self, points: RealArray, powers: RealArray) -> RealArray:
        return self.uncertainty.amplitude_error(points, powers, self.held_out, self.dominant_mode)

    def dominant_power(self, points: RealArray) -> RealArray:
        rows = (self.waveforms(batch)[self.dominant_mode] for batch in self.batches(points))
        return np.concatenate([power(each) for each in rows])

    def save(self, path: str | Path) -> None:
        write_model(self, Path(path))
