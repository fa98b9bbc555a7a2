"""The audit.

`traces` aligns every run on its peak. Each family of checks (`integrity`, `roughness`, `ringdown`,
`symmetry`, `shape`, `parameters`, `repeats`) scores those traces; `auditing` runs them and keeps one
finding for each fault. `screening` is the part that `build` uses, and `waldo` the published method.
"""
