"""One hypothesis against another. See docs/weighing.md.

`comparison` takes the ratio of two results on the same data. A `contest` makes such results of a model and
its rivals, with one band and one prior on mass and distance. `below_band` asks what black holes find beneath
that band, and `prior_range` how the answer moves with the priors. `outcome` joins these in a verdict.
"""
