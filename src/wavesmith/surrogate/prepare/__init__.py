"""From a catalog to a training set: its runs on one time grid, in one orientation."""
