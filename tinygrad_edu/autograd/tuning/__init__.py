"""Quicker ways to compute a few ops on large arrays. Nothing else depends on understanding them."""
