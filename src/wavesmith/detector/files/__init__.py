"""Detector data on disk: strain, noise spectra, and GWOSC's files. Nothing here conditions the data."""
