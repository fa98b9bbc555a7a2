"""From a catalog to a model that gives the waveform anywhere between its runs.

To build: `prepare` puts the runs on one time grid, in one orientation, and `domain` bounds their parameters.
`fit` fits each mode, by `auto` or by a method of `published`, and repeats that without some of the runs. The
errors on those, `held_out`, calibrate the error bar of `uncertainty`, from which `suggestions` follow.

To evaluate: `interpolants` give coefficients at a point, which `expansions` (for `auto`) or a decoder of
`published` turn into modes. `model` makes strain of them. None of this imports the fitting.

To store: `schema` says what a file holds and writes it; `model_file` reads it, an older one by `format_1`.
"""
