"""Changes that append nothing to a space: removing or renaming a taxonomy, and stored rules."""
