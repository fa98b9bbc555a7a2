"""Rotations of the modes: rigid ones (`rotation`), and `coprecessing` ones, which follow the `tilt`."""
