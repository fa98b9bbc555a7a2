"""The audit: which runs are faulty, and which of them a model leaves out.

`catalog_audit` is the way in. `measures` aligns the runs, and says what is usual among them. Each check takes
that `Survey`, and judges a run `against_itself`, `against_physics` or `against_peers`, by the numbers in
`thresholds`. `automatic` lists the checks and runs them, and `merging` keeps one finding for each fault.
For `build`, `screening` keeps the findings that touch the fit, and `selecting` decides which runs go.
`waldo` is the published U-Net, which uses `measures` alone.
"""
