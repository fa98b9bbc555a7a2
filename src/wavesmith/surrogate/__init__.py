"""From a catalog to a model that gives the waveform anywhere between its runs.

`conditioning` puts the runs on one grid, with `timing` and `orientation`. `auto` or `paper` fits each
mode. `validation` measures the fit on runs that it has not seen, and `fitting` assembles the `Model`.
"""
