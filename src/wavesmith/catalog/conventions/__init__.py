"""Bringing runs to LAL's frame, sense of rotation and overall sign."""
