"""The store, the command line and the HTTP service. Only `load` is a public Python interface."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from labelspace import Space

__version__ = "0.3.0"


def load(name: str, *, home: "str | Path | None" = None) -> "Space":
    """Open a stored space: `name@3`, or `name` for its newest usable version. It needs no server.

    The store is `home`, or else the command line's. What is added to the result stays in memory.
    """
    from labelspace_service.operations.versions.opening import load_stored

    return load_stored(name, home)
