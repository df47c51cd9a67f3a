"""The stated limits on input. `LABELSPACE_MAX_<NAME>` adjusts each one."""

import os
import re
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np

from labelspace.errors import InputError, LimitError

_STRING = re.compile(rb'"[^"]*"')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # +1 and -1 as int8


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 64 * 2**20  # a request, YAML file or JSON object that is read whole
    upload_bytes: int = 20 * 2**30  # a dataset, which streams to disk
    coco_bytes: int = 2**30  # a COCO file, which is read whole
    batch_length: int = 10_000
    pixels: int = 64_000_000  # above a 61-megapixel camera's
    image_bytes: int = 256 * 2**20
    sound_seconds: int = 600
    text_length: int = 4_000_000
    row_length: int = 16_000_000
    columns: int = 100_000
    datasets: int = 100
    labels_per_taxonomy: int = 5_000
    archive_members: int = 2_000_000
    archive_bytes: int = 100 * 2**30
    expansion: int = 500  # unpacked size over packed size; deflate cannot pass 1,030
    nesting: int = 32
    rejected_share: float = 0.5

    def exceeded(self, name: str, what: str) -> LimitError:
        """The error for `what`, which is past the limit `name`."""
        return LimitError(
            f"{what}; the limit is {getattr(self, name):,}. "
            f"Use less, or raise LABELSPACE_MAX_{name.upper()}."
        )

    def check_expansion(self, name: str, packed: int, unpacked: int) -> None:
        if unpacked > self.archive_bytes:
            raise self.exceeded("archive_bytes", f"{name} unpacks to {unpacked:,} bytes or more")
        if unpacked > self.body_bytes and unpacked > self.expansion * packed:
            what = f"{name} unpacks to {unpacked // max(packed, 1):,} times its size"
            raise self.exceeded("expansion", what)

    def check_nesting(self, document: bytes, name: str = "The JSON") -> None:
        """Refuse deep JSON before any parser recurses into it."""
        if document.count(b"[") + document.count(b"{") <= self.nesting:
            return
        plain = document.replace(b"\\\\", b"").replace(b'\\"', b"")
        depth, carry = 0, b""
        for start in range(0, len(plain), 2**20):
            block = _STRING.sub(b"", carry + plain[start : start + 2**20])
            block, carry, _ = block.partition(b'"')  # a string that runs into the next block
            steps = np.frombuffer(block.translate(_STEPS, _NOT_BRACKETS), np.int8)
            if depth + np.cumsum(steps).max(initial=0) > self.nesting:
                raise self.exceeded("nesting", f"{name} is nested too deeply")
            depth += int(steps.sum())

    def check_rejected(self, rejected: int, rows: int, example: str) -> None:
        """Fail a job in which too many of `rows` were rejected, `example` being one reason."""
        if rejected > self.rejected_share * rows:
            raise LimitError(
                f"{rejected:,} of {rows:,} rows were rejected, more than the limit of "
                f"{self.rejected_share:.0%}. The first: {example.rstrip('.')}. "
                "Mend the rows, or raise LABELSPACE_MAX_REJECTED_SHARE (0 to 1)."
            )


_VARIABLES = tuple(f"LABELSPACE_MAX_{field.name.upper()}" for field in fields(Limits))


def current_limits() -> Limits:
    """The defaults, overridden by the environment."""
    return _parse(tuple(map(os.environ.get, _VARIABLES)))


@lru_cache(maxsize=1)
def _parse(values: tuple[str | None, ...]) -> Limits:
    chosen: dict[str, Any] = {}
    for field, variable, value in zip(fields(Limits), _VARIABLES, values, strict=True):
        if not value:
            continue
        share = isinstance(field.default, float)
        try:
            number = float(value)
            if not 0 <= number <= (1 if share else 2**62):
                raise ValueError(value)
        except ValueError:
            expected = "a share from 0 to 1" if share else "a number, such as 1000000"
            raise InputError(f"{variable} is {value!r}. Set it to {expected}.") from None
        chosen[field.name] = number if share else int(number)
    return Limits(**chosen)
