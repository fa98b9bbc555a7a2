"""Checks that need only the run, or its repeats."""
