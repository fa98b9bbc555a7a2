"""The inner products of a source's modes with the data and with themselves."""
