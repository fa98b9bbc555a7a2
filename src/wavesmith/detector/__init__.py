"""Detector data: `observation` gathers the user's `files`, and `conditioning` makes a `network` of them.

`geometry` says how each detector responds to a source on the sky.
"""
