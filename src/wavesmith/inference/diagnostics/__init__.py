"""What the reader of a posterior must be told."""
