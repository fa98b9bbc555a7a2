"""The likelihood: overlaps, under one sum over the extrinsic parameters."""
