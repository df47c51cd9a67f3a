"""Small files that are read whole, such as a project file or a list of names."""

from pathlib import Path

from labelspace.errors import InputError
from labelspace.limits import current_limits


def read_bytes(path: Path) -> bytes:
    """The whole of a small file."""
    limits = current_limits()
    try:
        if (size := path.stat().st_size) > limits.body_bytes:
            raise limits.exceeded("body_bytes", f"{path.name} has {size:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_text(path: Path) -> str:
    """The whole of a small file in UTF-8."""
    try:
        return (content := read_bytes(path)).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path.name}, line {line} is not UTF-8. Save it as UTF-8.") from None
