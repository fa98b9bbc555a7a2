"""From a source, a network and a prior to weighted samples."""
