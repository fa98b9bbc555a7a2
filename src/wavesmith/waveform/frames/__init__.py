"""Rotations of the modes: rigid ones, and those that follow a precessing orbit."""
