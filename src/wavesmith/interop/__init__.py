"""wavesmith models and results in `bilby` and `pycbc`. Both choose modes through `mode_array`."""
