"""Formats that label regions of a document: boxes in a picture, or spans of a text."""
