"""Held-out scores, findings and the verdict."""
