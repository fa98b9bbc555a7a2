"""How Numba compiles the package's loops: cached on disk, and free of the interpreter lock."""

from numba import njit

# All of fastmath but its denial of infinities and NaNs.
_FAST = {"nsz", "arcp", "contract", "afn", "reassoc"}

compiled = njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
