"""What a user asks of a model, apart from its method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wavesmith._util.errors import InputError
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.parameters import choose_parameters
from wavesmith.waveform.harmonics import HIGHEST_ELL
from wavesmith.waveform.modes import Mode


@dataclass(frozen=True)
class BuildRequest:
    """The keywords of `build`, checked as they are given. None leaves the choice to the catalog."""

    modes: Sequence[Mode] | None = None
    window: tuple[float, float] | None = None  # in M from the peak
    keep: Sequence[str] = ()
    exclude: Sequence[str] = ()
    parameters: Sequence[str] | None = None
    periodic: Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        for ell, m in self.modes or ():
            if not (2 <= ell <= HIGHEST_ELL and abs(m) <= ell):
                raise InputError(
                    f"--modes {ell},{m} is no mode: l must be 2 to {HIGHEST_ELL}, and |m| at most l."
                )
        window = self.window
        if window is not None and not (-math.inf < window[0] <= -10 and 10 <= window[1] < math.inf):
            raise InputError(
                f"--window {window[0]:g} {window[1]:g} must reach 10 M before and after the peak at 0."
            )

    def parameters_of(self, catalog: Catalog) -> list[str]:
        """The parameters of a model of these runs. Leaving a run out can make one of them constant."""
        if len(catalog) < 3:
            raise InputError(
                f"{catalog.title}: has {len(catalog)} runs to fit, and a model needs 3 or more. "
                "`wavesmith infer` can use so few directly."
            )
        return choose_parameters(catalog, self.parameters)
