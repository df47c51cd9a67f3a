"""Modalities whose sample is a region of a document."""
