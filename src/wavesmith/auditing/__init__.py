"""The audit.

`traces` aligns each run on its peak, `survey` says what is usual among them, and `neighbourhood` what is
physics. The families of checks are `integrity`, `roughness`, `ringdown` with `tails`, `symmetry`,
`parameters`, `repeats`, and the two that `comparing` chooses from: `shape` (on `basis`) and `bursts` (on
`windows`). `automatic` runs them all, and `merging` keeps one finding for each fault. `auditing` is the way
in, `screening` the part that `build` uses, and `waldo` the published method.
"""
