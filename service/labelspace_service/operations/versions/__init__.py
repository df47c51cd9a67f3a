"""Stored spaces: fitting, opening, comparing and moving their versions."""
