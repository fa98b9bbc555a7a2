"""wavesmith models and results in other packages."""
