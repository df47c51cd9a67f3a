"""Ordered labels as bands of one axis."""
