"""Reading files that others made, within `limits`: HDF5, columns of numbers, and CSV tables."""
