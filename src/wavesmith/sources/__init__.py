"""What can be inferred on."""
