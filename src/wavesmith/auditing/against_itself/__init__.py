"""Checks of a run's samples: missing (`integrity`), not smooth (`roughness`), or unlike its `repeats`."""
