"""Checks of what general relativity demands: a black hole's `ringdown`, and an orbit's `symmetry`."""
