"""The fixtures that write small datasets, and read them back."""

from tests.data.reading import png, read, write  # noqa: F401
