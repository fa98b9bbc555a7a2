"""Simulations on disk, turned into `Run` and `Catalog` objects in the package's conventions.

`table` reads catalog.csv, `readers` read one format each, and `opening` joins them: it chooses the
extraction radius, scales code units and settles the sense of rotation.
"""
