"""Merges whose right answers are known, scored beside what a user could do by hand."""
