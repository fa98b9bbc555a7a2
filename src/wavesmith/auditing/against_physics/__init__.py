"""Checks against what general relativity demands of any run."""
