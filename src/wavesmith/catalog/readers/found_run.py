"""What every reader returns."""

from collections.abc import Callable
from dataclasses import dataclass

from wavesmith.catalog.run import Run


@dataclass(frozen=True)
class FoundRun:
    """A simulation that has been found on disk but not yet read."""

    read: Callable[[float | None], Run]  # at one of `radii`: times r, in our signs, otherwise as stored
    radii: tuple[float, ...] = ()  # rising, in code units; empty where there is no choice
