"""A reader for each kind of file, and the writer of rows."""
