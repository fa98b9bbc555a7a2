"""Formats that keep a run in tables of columns. They share `pieces`."""
