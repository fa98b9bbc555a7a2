"""Detector data, from files to a `Network` in the frequency domain."""
