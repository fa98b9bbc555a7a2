"""The likelihood ratio against Gaussian noise, `ln L = <d|h> - <h|h> / 2`. docs/method.md derives it.

`overlaps` supplies the inner products of a waveform's modes, by one of several methods. `extrinsic` turns
any of them into the likelihood of a sky position, time and orientation, summed over phase and distance;
`phase_series` and `phase_and_distance` are its compiled halves. Nothing here knows of a sampler.
"""
