"""Merge datasets whose label sets disagree, through one learned continuous space.

The names in `__all__` are the public interface. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from labelspace.errors import (
    ConflictError,
    FitError,
    InputError,
    LabelspaceError,
    LimitError,
    NotFoundError,
    SampleError,
)

if TYPE_CHECKING:
    from labelspace.api import Projection, Rows, Space, fit, load

__all__ = [
    "ConflictError",
    "FitError",
    "InputError",
    "LabelspaceError",
    "LimitError",
    "NotFoundError",
    "Projection",
    "Rows",
    "SampleError",
    "Space",
    "fit",
    "load",
]


def __getattr__(name: str) -> Any:
    """NumPy and Arrow load on first use, so that `labelspace --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'labelspace' has no attribute {name!r}")
    from labelspace import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
