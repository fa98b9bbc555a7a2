"""From a training set to a model, with its errors on runs that it has not seen.

`fitting` runs the method that `settings` names on all runs, and on the splits of `validation`. `auto` tries
each of a mode's `representations` with `regression`; the published methods use `exact_fits`. `influence`
tells the audit whether a doubted run spoils the fit.
"""
