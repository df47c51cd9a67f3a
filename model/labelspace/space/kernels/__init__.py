"""Kernel regression with left-out predictions, on NumPy and SciPy."""
