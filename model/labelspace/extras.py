"""What the light distribution leaves out, and how to add it. The full one has all of it."""

from importlib.util import find_spec
from typing import Literal

from labelspace.errors import LabelspaceError

Extra = Literal["formats", "audio", "extend", "fit"]  # as in light/pyproject.toml


class MissingPackageError(LabelspaceError, ImportError):
    """The task needs a package that is not installed."""


def require(extra: Extra, task: str, *packages: str) -> None:
    """Refuse `task` unless `packages`, which `extra` brings, are installed. Imports none."""
    if missing := [name for name in packages if find_spec(name) is None]:
        raise MissingPackageError(
            f"{task} needs {', '.join(missing)}, which this light install of labelspace lacks. "
            f"Run: pip install 'labelspace-light[{extra}]'"
        )
