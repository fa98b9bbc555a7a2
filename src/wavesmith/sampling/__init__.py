"""Adaptive importance sampling on the unit cube. It knows no physics."""
