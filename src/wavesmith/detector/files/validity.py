"""Where a detector's published strain is calibrated."""

# From GWOSC's technical details of the O3GK data set.
_LOWEST_VALID_HZ = {"K1": 30.0, "G1": 40.0}


def lowest_valid_hz(detector: str) -> float:
    """The frequency below which the strain of `detector`, such as "K1", must not be used; else zero."""
    return _LOWEST_VALID_HZ.get(detector.upper(), 0.0)
