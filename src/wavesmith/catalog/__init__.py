"""Simulations on disk, turned into `Run` and `Catalog` objects in the package's conventions.

`table` reads catalog.csv and `readers` read one format each. `opening` joins them: it chooses the
extraction radius (`radius`, `extrapolation`), scales code units, and lets `conventions` settle the frame,
the sense of rotation and the overall sign.
"""
