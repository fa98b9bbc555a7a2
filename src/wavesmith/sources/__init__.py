"""What can be inferred on. `source` has the protocol, which a surrogate's `Model` meets as it stands.

`single_run` makes a source of one simulation, and `approximant` of one of LAL's models of black holes.
"""
