"""The audit.

`traces` aligns each run on its peak, and `survey` says what is usual among them. The families of checks
are `integrity`, `roughness`, `ringdown`, `symmetry`, `shape`, `parameters` and `repeats`. `automatic` runs
them all, and `merging` keeps one finding for each fault. `auditing` is the way in, `screening` the part
that `build` uses, and `waldo` the published method.
"""
