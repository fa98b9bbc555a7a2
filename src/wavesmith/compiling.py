"""How Numba compiles the package's loops: cached on disk, and free of the interpreter lock."""

from numba import njit

# All of fastmath but its denial of infinities and NaNs.
_FAST = {"nsz", "arcp", "contract", "afn", "reassoc"}

_OPTIONS = {"fastmath": _FAST, "error_model": "numpy", "no_cfunc_wrapper": True}

compiled = njit(cache=True, nogil=True, **_OPTIONS)
# For what only compiled code may call. Without a way in from Python, it compiles sooner.
inner = njit(no_cpython_wrapper=True, **_OPTIONS)
