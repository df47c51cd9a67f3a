"""One module for each kind of file. The registry finds the `FORMATS` that each one lists."""
