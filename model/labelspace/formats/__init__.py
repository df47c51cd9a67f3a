"""One module for each kind of file, to read and to write it. See `base.Format`."""
