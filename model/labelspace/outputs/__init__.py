"""A merge as it was asked for: which rows and columns, as one file or as a dataset's folder."""
