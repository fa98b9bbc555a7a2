"""Modes, their conventions, and measurements on them. Nothing here reads or writes a file.

`modes` states the conventions, `frames` and `overall_sign` bring a run to them, and `landmarks` finds its
peak. `harmonics` sums modes towards an observer, `fourier` transforms the sum, and `mismatches` compares two.
"""
