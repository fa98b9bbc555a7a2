"""Short names for the array types in annotations, and the runs of true values in a mask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy's stubs lose the element type in ordinary arithmetic, so these names inform the reader only.
RealArray = NDArray[Any]
ComplexArray = NDArray[Any]
IndexArray = NDArray[Any]
BoolArray = NDArray[Any]


def spans_of(flags: BoolArray) -> list[list[int]]:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
