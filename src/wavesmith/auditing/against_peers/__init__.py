"""Checks of a run against the others: its `shapes`, its `tails`, and a `parameter_mismatch`.

`shapes` looks for `distortions`: in plain `inspirals` against a `basis` of amplitudes and phases, and in
`bursts` and all else against the complex series, in short `windows`.
"""
