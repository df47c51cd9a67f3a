"""Asking a person about a few rows, and learning from the answers."""
