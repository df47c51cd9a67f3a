"""What the decoders of images and of sounds share."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from labelspace.errors import InputError
from labelspace.limits import Limits

Decoded = TypeVar("Decoded")


def read_file(path: str | Path, limits: Limits, name: str | None = None) -> bytes:
    """`name` is what a message calls the file, if not by its path."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib is slow)
            if (size := os.fstat(file.fileno()).st_size) > limits.image_bytes:
                what = f"{name or Path(path).name} has {size:,} bytes"
                raise limits.exceeded("image_bytes", what)
            return file.read()
    except OSError as error:
        raise InputError(f"cannot read {name or str(path)!r:.200}: {error.strerror}") from None


def each_decoded(
    samples: Iterable[Any], decode: Callable[[Any], Decoded], problems: dict[int, str]
) -> Iterator[tuple[int, Decoded]]:
    """With its index. Why a sample cannot be decoded goes to `problems`."""
    for index, sample in enumerate(samples):
        try:
            yield index, decode(sample)
        except InputError as error:
            problems[index] = str(error)
