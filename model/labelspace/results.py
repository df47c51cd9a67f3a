"""What the Python interface returns, each with its form as a pandas frame."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from labelspace.errors import InputError, suggest
from labelspace.formats.table import Rejected
from labelspace.outputs.rule_files import write_rules
from labelspace.space import projection
from labelspace.space.manifest import Manifest
from labelspace.space.translate import crosswalk


def warn(messages: Iterable[str], depth: int = 0) -> None:
    """From the user's line. `depth` counts our calls between theirs and this one's caller."""
    for message in messages:
        warnings.warn(message, stacklevel=3 + depth)


def fit_warnings(manifest: Manifest) -> list[str]:
    """All that the command line warns of after a fit."""
    verdict = manifest.verdict
    doubts = [] if verdict.grade == "good" else [f"{verdict.grade}: {' '.join(verdict.reasons)}"]
    return [*doubts, *manifest.findings.warnings]


def index_of(data: Any) -> Any:
    """A frame's or a series' index, and None for any other data."""
    return data.index if hasattr(data, "iloc") else None


class _Labels(tuple[str, ...]):
    """A row's labels. It can be a key of `groupby`, which the array that it stands for cannot."""

    def tolist(self) -> list[str]:
        return list(self)


@dataclass(frozen=True)
class Rows:
    """Relabelled or merged rows in memory, and those that were rejected."""

    table: pa.Table
    rejected: list[Rejected]
    _index: Any = field(default=None, compare=False)  # of the frame that they came from

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def __repr__(self) -> str:
        columns = ", ".join(self.table.column_names)
        return f"<Rows: {len(self):,} written, {len(self.rejected):,} rejected; {columns}>"

    def to_pandas(self) -> Any:
        """Rows that came from a frame have its index. A merge's original labels are tuples."""
        frame = self.table.to_pandas()
        for column in self.table.schema:
            if column.name.endswith("_original") and pa.types.is_list(column.type):
                frame[column.name] = frame[column.name].map(_Labels, na_action="ignore")
        if self._index is None:
            return frame
        index = self._index.delete([row.line - 1 for row in self.rejected])
        # A named index is among the columns too, and pandas refuses a name that is both.
        return frame.set_axis(index.set_names([None if n in frame else n for n in index.names]))


@dataclass(frozen=True)
class Projection(projection.Projection):
    """One row for each sample or label. Every dictionary is keyed by attribute."""

    _index: Any = field(default=None, compare=False, repr=False)

    @classmethod
    def _from_json(cls, reply: Mapping[str, Any], index: Any = None) -> Self:
        rows = reply["results"]

        def columns(rows: list[Any]) -> Any:
            if isinstance(rows[0], dict):
                return {key: columns([row[key] for row in rows]) for key in rows[0]}
            return np.array(rows)

        pins = reply["space"], reply["version"], reply["revision"]
        found = {key: value for key, value in columns(rows).items() if key != "labels"}
        return cls(*pins, **found, _index=index)

    def to_pandas(self) -> Any:
        """With the names of a relabelling's columns."""
        import pandas as pd

        columns, labels = dict[str, Any](), self.labels
        for attribute, points in self.coordinates.items():
            for axis in range(points.shape[1]):
                columns[f"{attribute}_{axis}"] = points[:, axis]
                columns[f"{attribute}_{axis}_sd"] = self.sd[attribute][:, axis]
            if shares := self.probabilities.get(attribute):
                columns[f"{attribute}_label"] = labels[attribute]
                columns[f"{attribute}_probability"] = np.max(list(shares.values()), axis=0)
            for name, values in self.ratings.get(attribute, {}).items():
                columns[f"{attribute}_{name}"] = values
        # A series of numbers is one vector, and its index names no rows.
        fits = self._index is not None and len(self._index) == len(self)
        return pd.DataFrame(columns | {"outlier": self.outlier}, self._index if fits else None)


class Crosswalk(crosswalk.Crosswalk):
    """How one taxonomy's labels map to another's, as `attributes[attribute][label]`."""

    def save(self, path: str | Path) -> None:
        """Write it as rules to edit: SSSOM if `path` ends in .tsv, and else YAML."""
        write_rules(self, Path(path))

    def to_pandas(self, attribute: str | None = None) -> Any:
        """Probabilities, with a row for each source label and a column for each target label."""
        import pandas as pd

        if attribute is None and len(self.attributes) == 1:
            (attribute,) = self.attributes
        if attribute not in self.attributes:
            raise InputError(
                "Name one of the crosswalk's attributes. "
                + suggest(attribute or "", self.attributes)
            )
        rows = {name: entry.probabilities for name, entry in self.attributes[attribute].items()}
        frame = pd.DataFrame.from_dict(rows, orient="index")
        return frame.rename_axis(index=self.source, columns=self.target)
