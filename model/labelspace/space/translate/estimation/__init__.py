"""Estimating a translation from left-out rows, at a fit or a registration."""
