"""Rows through a stored space: projecting, relabelling, merging, and their mappings."""
