"""From a catalog to a `training_set`: its runs on one time grid, in one orientation.

`preparation` follows a `request`: `timing` finds t = 0 and the window, `alignment` samples the modes there,
and `orientation` turns each run about z. `trust` finds the frequency below which the result means little.
"""
