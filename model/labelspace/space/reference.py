"""What a space keeps of the rows that it was fitted on.

The encoder has seen their labels, so it is surer of them than of any new row. A merge therefore
takes their left-out coordinates from here. A registration compares its examples with some of them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from labelspace.data.inspect.duplicates import fingerprint
from labelspace.errors import InputError
from labelspace.space.kernels.kernel import TAIL, Kernel
from labelspace.space.labels.targets import Floats, Indices, Mask, Targets

Prints = NDArray[np.uint64]


def fingerprints(samples: Any) -> Prints:
    return np.frombuffer(b"".join(map(fingerprint, samples)), "<u8")


@dataclass(frozen=True)
class Placed:
    """Rows on one attribute's axes."""

    prints: Prints
    points: Floats  # (rows, axes)
    sd: Floats  # (rows, axes)

    def take(self, rows: Indices | Mask) -> "Placed":
        return Placed(self.prints[rows], self.points[rows], self.sd[rows])


class Reference:
    """Named arrays, which are stored as one safetensors file."""

    def __init__(self) -> None:
        self._arrays: dict[str, NDArray[Any]] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        reference = cls()
        try:
            reference._arrays = load(path.read_bytes())
        except (OSError, SafetensorError) as error:
            raise InputError(
                f"Cannot load {path}: {error}. Restore the space from a copy, or fit it again."
            ) from error
        return reference

    def write(self, path: Path) -> None:
        path.write_bytes(save({key: np.ascontiguousarray(a) for key, a in self._arrays.items()}))

    def _keep(self, key: str, rows: Placed) -> None:
        self._arrays[f"{key}/prints"] = rows.prints
        self._arrays[f"{key}/placed"] = np.stack([rows.points, rows.sd]).astype(np.float32)

    def _placed(self, key: str, rows: Indices | slice = slice(None)) -> Placed:
        points, sd = self._arrays[f"{key}/placed"][:, rows].astype(float)
        return Placed(self._arrays[f"{key}/prints"][rows], points, sd)

    def keep_left_out(self, attribute: str, rows: Placed) -> None:
        self._keep(f"left out/{attribute}", rows.take(np.unique(rows.prints, return_index=True)[1]))

    def left_out(self, attribute: str, prints: Prints) -> tuple[Indices, Placed | None]:
        """Which of these samples were fitted on, and where the other rows placed them."""
        known = self._arrays.get(f"left out/{attribute}/prints", prints[:0])
        if not len(known):
            return np.zeros(0, np.intp), None
        at = np.minimum(np.searchsorted(known, prints), len(known) - 1)
        found = np.flatnonzero(known[at] == prints)
        return found, self._placed(f"left out/{attribute}", at[found])

    def keep_kernel(self, attribute: str, kernel: Kernel) -> None:
        self._arrays[f"kernel/{attribute}"] = np.stack(
            [kernel.centre, kernel.spread, kernel.weight]
        )

    def kernel(self, attribute: str) -> Kernel | None:
        """None behind a network, where coordinates stand in for scaled samples."""
        numbers = self._arrays.get(f"kernel/{attribute}")
        return None if numbers is None else Kernel(*numbers)

    def keep_examples(
        self, attribute: str, targets: Targets, rows: Placed, scaled: Floats | None
    ) -> None:
        key = f"examples/{attribute}/{targets.taxonomy}"
        self._keep(key, rows)
        self._arrays[f"{key}/codes"] = targets.codes
        self._arrays[f"{key}/scaled"] = np.asarray(scaled, np.float16)

    def examples(
        self, attribute: str, taxonomy: str
    ) -> tuple[Placed, NDArray[np.int64], Floats] | None:
        """Some of a fitted taxonomy's rows: left-out coordinates, labels and scaled samples."""
        key = f"examples/{attribute}/{taxonomy}"
        if f"{key}/codes" not in self._arrays:
            return None
        scaled = self._arrays[f"{key}/scaled"].astype(float)
        return self._placed(key), self._arrays[f"{key}/codes"], scaled

    def embeddings(self, attribute: str, scaled: Floats) -> NDArray[np.float32] | None:
        """The samples behind `scaled`, as near as half precision has kept them."""
        if (kernel := self.kernel(attribute)) is None:
            return None
        standard = TAIL * np.sinh(scaled / (TAIL * kernel.weight))
        return np.asarray(kernel.centre + kernel.spread * standard, np.float32)
