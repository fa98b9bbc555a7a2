"""All that the exact likelihood, the priors and a result need of whatever emits the wave."""

from typing import Protocol

from numpy.typing import ArrayLike

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.surrogate.domain import ParameterSpace


class Source(Protocol):
    @property
    def space(self) -> ParameterSpace:
        """Its own parameters, beside the total mass, the distance and the angles."""

    @property
    def synthetic(self) -> bool:
        """Whether it was made from generated runs, which every result must then say."""

    @property
    def lowest_trusted_mf(self) -> float:
        """Total mass times frequency, with G = c = 1."""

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
        """`plus` and `cross` in 1/Hz, at `frequencies` in Hz, in Bilby's conventions."""

    def derived(self, /, **parameters: ArrayLike) -> dict[str, RealArray]:
        """Further columns of the posterior, which follow from the parameters."""
