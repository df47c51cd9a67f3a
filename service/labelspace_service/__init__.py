"""The store, the command line and the HTTP service. Nothing here is a public Python interface."""

__version__ = "0.1.0"
