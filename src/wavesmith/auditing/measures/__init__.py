"""What the checks measure. A `Survey` holds each run as a `Trace`, and knows its `Neighbourhood`.

`binaries` reads a run's description, and `amplitude_phase` takes precession out of its modes. `lagrange`
interpolates in time, and `prediction` in the parameters.
"""
