"""How Numba compiles the package's loops: cached on disk, and free of the interpreter lock."""

from collections.abc import Callable
from typing import Any

from numba import njit

# All of fastmath but its denial of infinities and NaNs.
_FAST = {"nsz", "arcp", "contract", "afn", "reassoc"}

_OPTIONS = {"fastmath": _FAST, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Any:
    """Numba keeps the code in NUMBA_CACHE_DIR, beside the source, or in the user's cache.

    Where none of them can be written, each process compiles it afresh.
    """
    try:
        return njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:
        return njit(nogil=True, **_OPTIONS)(function)


# For what only compiled code may call. Without a way in from Python, it compiles sooner.
inner = njit(no_cpython_wrapper=True, **_OPTIONS)
