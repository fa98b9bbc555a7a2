"""Modes, their conventions, and measurements on them. Nothing here reads or writes a file."""
