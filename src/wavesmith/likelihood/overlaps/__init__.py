"""The inner products of a source's modes with the data and with each other.

- `exact` sums over every frequency, for any source.
- `tables` serves a family of waveforms that scale with the mass. It reduces them to a `linear_form`, whose
  basis the `correlator` takes through `grids` of mass and time, and reads those back by `interpolation`.
"""
