"""Checks of a run against the others."""
