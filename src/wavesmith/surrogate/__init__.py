"""From a catalog to a model that gives the waveform anywhere between its runs.

`conditioning` makes a `training_set` of the runs, with `timing` and `orientation`. `auto` or `paper` fits
each mode. `validation` measures the fit on runs that it has not seen, and `fitting` assembles the `Model`.

A model evaluates without any of those: `translators` give coefficients at a point, and `synthesis` turns them
into modes, as `expansions` (of `auto`) or `decoders` (of `paper`) lay them out.
"""
