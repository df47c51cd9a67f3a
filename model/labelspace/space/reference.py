"""What a space keeps of the rows that it was fitted on.

The encoder has seen their labels, so it is surer of them than of any new row. A merge therefore
takes their left-out coordinates from here. A registration compares its examples with some of them.
"""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from labelspace.arrays import Indices, Prints
from labelspace.errors import InputError
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.sides import Sampled, Side
from labelspace.modalities.fingerprints import fingerprint
from labelspace.regression.kernel import TAIL, Kernel


def fingerprints(samples: Any) -> Prints:
    return np.frombuffer(b"".join(map(fingerprint, samples)), "<u8")


class Reference:
    """Named arrays, which are stored as one safetensors file."""

    def __init__(self) -> None:
        self._arrays: dict[str, NDArray[Any]] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        reference = cls()
        try:
            reference._arrays = load(path.read_bytes()) if path.exists() else {}
        except (OSError, SafetensorError) as error:
            raise InputError(
                f"Cannot load {path}: {error}. Restore the space from a copy, or fit it again."
            ) from error
        return reference

    def write(self, path: Path) -> None:
        path.write_bytes(save({key: np.ascontiguousarray(a) for key, a in self._arrays.items()}))

    def _keep(self, key: str, prints: Prints, samples: Sampled) -> None:
        self._arrays[f"{key}/prints"] = prints
        self._arrays[f"{key}/placed"] = np.stack([samples.points, samples.sd]).astype(np.float32)

    def keep_left_out(self, attribute: str, prints: Prints, samples: Sampled) -> None:
        prints, first = np.unique(prints, return_index=True)
        self._keep(f"left out/{attribute}", prints, samples.take(first))

    def leave_out(self, attribute: str, samples: Sampled, prints: Prints, rows: Indices) -> Indices:
        """Moves those of the `rows` that were fitted on to where the other rows placed them, and
        returns them."""
        known = self._arrays.get(f"left out/{attribute}/prints", prints[:0])
        if not len(known):
            return rows[:0]
        at = np.minimum(np.searchsorted(known, prints[rows]), len(known) - 1)
        found = known[at] == prints[rows]
        placed = self._arrays[f"left out/{attribute}/placed"][:, at[found]]
        samples.points[rows[found]], samples.sd[rows[found]] = placed
        return np.asarray(rows[found])

    def keep_kernel(self, attribute: str, kernel: Kernel) -> None:
        self._arrays[f"kernel/{attribute}"] = np.stack(
            [kernel.centre, kernel.spread, kernel.weight]
        )

    def kernel(self, attribute: str) -> Kernel | None:
        """None behind a network, where coordinates stand in for scaled samples."""
        numbers = self._arrays.get(f"kernel/{attribute}")
        return None if numbers is None else Kernel(*numbers)

    def keep_examples(self, side: Side) -> None:
        key = f"examples/{side.targets.attribute}/{side.targets.taxonomy}"
        self._keep(key, side.prints, side.samples)
        self._arrays[f"{key}/codes"] = side.targets.codes
        self._arrays[f"{key}/scaled"] = np.asarray(side.scaled, np.float16)

    def examples(self, taxonomy: str, layer: Gaussians) -> Side | None:
        """Some of a fitted taxonomy's rows, as near as half precision has kept them."""
        attribute = layer.layer.attribute
        key = f"examples/{attribute}/{taxonomy}"
        if f"{key}/codes" not in self._arrays:
            return None
        scaled, values = self._arrays[f"{key}/scaled"].astype(float), None
        if kernel := self.kernel(attribute):
            standard = TAIL * np.sinh(scaled / (TAIL * kernel.weight))
            values = np.asarray(kernel.centre + kernel.spread * standard, np.float32)
        points, sd = self._arrays[f"{key}/placed"].astype(float)
        targets = layer.targets(taxonomy, self._arrays[f"{key}/codes"])
        return Side(targets, Sampled(points, sd, values), self._arrays[f"{key}/prints"], scaled)
