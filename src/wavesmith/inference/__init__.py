"""From a model and detector data to a posterior and a Bayes factor.

In the order of the analysis:

- `observation`, `segments` and `noise` condition the data into a `network` (`simulation` invents one).
- `planning` and `priors` fill in the settings.
- `scan` finds the masses and times that can matter, with a coarse `linear_form` of the model.
- `tables` holds the `overlaps` there, from which `kernel` and `marginalising` give the likelihood.
- `sampler` adapts a `mixture` to the `target`, and then draws independent weighted samples from it.
- `engine` runs those steps, and checks the tables against the `exact` likelihood.
- `direct` repeats that for each run of a catalog.
- `summary` and `diagnostics` turn the samples into a `result`; `comparison` weighs two against each other.
"""
