"""From a source and detector data to a posterior, a Bayes factor and a verdict. See docs/method.md.

- `hypotheses` says what can be tested. `strain_analysis` tests one on strain with gaps and glitches, at a
  time that may be off; `simulation` invents such data.
- `planning` chooses the segment and the masses, and `priors` joins the `distributions` of the parameters.
- `analysis` scans the prior, tabulates the overlaps and runs the sampler.
- `summary` makes a `result` of the samples, with its `verdict` and the remarks of `diagnostics`.
- `black_holes` does the same for one of LAL's approximants, and `weighing` sets two hypotheses against
  each other.
"""
