"""Short names for the array types in annotations."""

from typing import Any

from numpy.typing import NDArray

# NumPy's stubs lose the element type in ordinary arithmetic, so these names inform the reader only.
RealArray = NDArray[Any]
ComplexArray = NDArray[Any]
IndexArray = NDArray[Any]
BoolArray = NDArray[Any]
