"""Stored datasets."""
