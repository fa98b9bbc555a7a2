"""Short names for the array types in annotations, and the runs of true values in a mask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy's stubs lose the element type in ordinary arithmetic, so these names inform the reader only.
RealArray = NDArray[Any]
ComplexArray = NDArray[Any]
IndexArray = NDArray[Any]
BoolArray = NDArray[Any]


def spans_of(flags: BoolArray, shortest: float = 0) -> list[list[int]]:
    """The start and stop of each run of `shortest` or more true values."""
    spans = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [[start, stop] for start, stop in spans if stop - start >= shortest] if shortest else spans
