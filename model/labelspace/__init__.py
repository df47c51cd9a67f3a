"""Merge datasets whose label sets disagree, through one learned continuous space.

The names in `__all__` are the public interface. Every submodule is private.
"""

from importlib import import_module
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
    from labelspace.client import connect
    from labelspace.outputs.merging import MergeOptions
    from labelspace.transformer import SpaceTransformer

__all__ = [
    "ConflictError",
    "FitError",
    "InputError",
    "LabelspaceError",
    "LimitError",
    "MergeOptions",
    "NotFoundError",
    "Projection",
    "Rows",
    "SampleError",
    "Space",
    "SpaceTransformer",
    "connect",
    "fit",
    "load",
]
_MODULES = {"connect": "client", "SpaceTransformer": "transformer"}


def __getattr__(name: str) -> Any:
    """NumPy and Arrow load on first use, so that `labelspace --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'labelspace' has no attribute {name!r}")
    if name == "SpaceTransformer":
        import_module("labelspace.extras").require("extend", name, "sklearn")
    return getattr(import_module(f"labelspace.{_MODULES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
