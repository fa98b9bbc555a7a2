"""Synthetic stand-ins for catalogs of head-on Proca-star mergers.

They have the shape of the real thing, for demonstrations and tests. They solve no field equations.
"""
