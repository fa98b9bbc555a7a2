"""Inference with one of LAL's approximants, whose every point costs a waveform. See docs/method.md.

`hypothesis` sets the prior, the segment and the reference frequency. A `bank` of aligned templates finds the
chirp masses and times that matter. There the sampler moves in `coordinates` for the masses, the spins and the
inclination, and the `target` sums each waveform over the rest. `waveforms` makes them in other processes, at
the few frequencies that each stretch of chirp mass needs. `engine` runs these steps and checks them.
"""
