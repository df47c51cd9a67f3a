"""A fitted space as a step of a scikit-learn pipeline."""

import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from labelspace.api import load
from labelspace.modalities import modality_named


class SpaceTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Samples to coordinates, or with `taxonomy` to its labels' probabilities.

    `space` is a space, or the folder of a saved one. Only the second can be pickled. The space is
    frozen, so `fit` learns nothing.
    """

    def __init__(self, space: Any, taxonomy: str | None = None) -> None:
        self.space = space
        self.taxonomy = taxonomy

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Learns nothing, since the space is frozen."""
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The samples `X` as (rows, features), in the order of `get_feature_names_out`."""
        space = self._opened()
        if not modality_named(space.modality).by_column and getattr(X, "shape", ())[1:] == (1,):
            X = np.asarray(X, dtype=object)[:, 0]  # one column of texts or of paths
        found = space.project(X, taxonomy=self.taxonomy)
        if self.taxonomy is None:
            return np.hstack(list(found.coordinates.values()))
        return np.column_stack([p for each in found.probabilities.values() for p in each.values()])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """`ATTRIBUTE_AXIS` for each coordinate, or `ATTRIBUTE_LABEL` for each probability."""
        space = self._opened()
        if self.taxonomy is None:
            names = [f"{name}_{axis}" for name, axes in space.axes.items() for axis in range(axes)]
        else:
            layers = space.taxonomies[self.taxonomy].layers
            names = [f"{each.attribute}_{label.name}" for each in layers for label in each.labels]
        return np.array(names, dtype=object)

    def _opened(self) -> Any:
        if not isinstance(self.space, str | Path):
            return self.space
        if getattr(self, "_loaded", (None,))[0] != self.space:
            self._loaded = self.space, load(self.space)
        return self._loaded[1]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_loaded"}

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)  # a deep copy would have to copy the space's sessions

    def __sklearn_is_fitted__(self) -> bool:
        return True
