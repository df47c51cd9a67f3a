"""Datasets' rows through a space: relabelling and merging."""
