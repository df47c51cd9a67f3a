"""Where samples or labels lie in a space."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.arrays import Floats


@dataclass(frozen=True)
class Projection:
    """One row for each sample or label. Every dictionary is keyed by attribute."""

    space: str
    version: int
    revision: int
    coordinates: dict[str, Floats]  # (rows, axes)
    sd: dict[str, Floats]  # (rows, axes)
    outlier: NDArray[np.bool_]  # (rows,)
    probabilities: dict[str, dict[str, Floats]] = field(default_factory=dict)  # label: (rows,)
    ratings: dict[str, dict[str, Floats]] = field(default_factory=dict)  # rating: (rows,)

    def __len__(self) -> int:
        return len(self.outlier)

    @property
    def labels(self) -> dict[str, list[str]]:
        """Each row's most probable label, where a taxonomy was asked for."""
        top = {}
        for attribute, columns in self.probabilities.items():
            names = list(columns)
            top[attribute] = [names[index] for index in np.argmax(list(columns.values()), axis=0)]
        return top

    def to_json(self) -> dict[str, Any]:
        """The reply of the HTTP API and of `labelspace project --json`."""
        parts: dict[str, Any] = {
            "coordinates": _by_row(self.coordinates),
            "sd": _by_row(self.sd),
            "outlier": self.outlier.tolist(),
        }
        if self.probabilities:
            parts["labels"] = _by_row(self.labels)
        for key, nested in (("probabilities", self.probabilities), ("ratings", self.ratings)):
            if nested:
                parts[key] = _by_row({name: _by_row(inner) for name, inner in nested.items()})
        return {
            "space": self.space,
            "version": self.version,
            "revision": self.revision,
            "results": _by_row(parts),
        }


def _by_row(columns: dict[str, Any]) -> list[dict[str, Any]]:
    lists = (each.tolist() if isinstance(each, np.ndarray) else each for each in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
