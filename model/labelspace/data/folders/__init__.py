"""Datasets that are folders of files."""
