"""What every reader returns."""

from typing import Protocol

from wavesmith.catalog.run import Run


class Source(Protocol):
    """A simulation that has been found on disk but not yet read."""

    @property
    def radii(self) -> tuple[float, ...]:
        """The extraction radii on offer, rising, in code units. Empty where there is no choice."""

    def read(self, radius: float | None) -> Run:
        """The run at one of `radii`, in the package's signs, times r, and otherwise as stored."""
