"""Merged rows and their files, laid out as Hugging Face's `datasets` loads them."""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelspace.formats.writing import RowWriter
from labelspace.modalities import modality_named
from labelspace.outputs.columns import free_name
from labelspace.outputs.merging import Merged
from labelspace.space.loaded import FrozenSpace
from labelspace.space.rows.relabelling import Relabelled

FOLDERS = {"train": "train", "dev": "validation", "test": "test"}
GUESSED = "guessed"  # no word in it is one that `datasets` takes for a split of its own
# `imagefolder` and `audiofolder` take these for their own.
_RESERVED, _FILE_ENDINGS = (
    {"file_name", "file_names", "image", "audio"},
    ("_file_name", "_file_names"),
)
# By dataset, attribute, the row's own label and the one that it was given.
Crossings = Counter[tuple[str, str, str, str | None]]


class FolderWriter(ExitStack):
    """A folder for each split. Rows that have no split go with `train`.

    A dev or test row whose label is the model's guess goes to `guessed`: a score on it would
    measure agreement with labelspace.
    """

    first_class = 0

    def __init__(self, space: FrozenSpace, folder: Path) -> None:
        super().__init__()
        self._inputs, self._folder = space.manifest.inputs, folder
        self._modality = modality_named(space.modality)
        self._writers: dict[str, RowWriter] = {}
        self._files = 0
        loader = f"{self._modality.name}folder" if self._modality.suffixes else "parquet"
        self.loading = f'datasets.load_dataset("{loader}", data_dir=FOLDER)'
        self.classes: dict[str, list[str]] = {}
        self.splits: Counter[str] = Counter()
        self.crossings = Crossings()
        self.counts: dict[str, Counter[str]] = {}  # more for each dataset's record

    def class_column(self, attribute: str) -> str:
        return f"{attribute}_class" if len(self.classes) > 1 else "label"

    @property
    def warnings(self) -> list[str]:
        if not self.splits[GUESSED]:
            return []
        return [
            f"{self.splits[GUESSED]:,} dev and test rows have no label that a person gave, and "
            f"are in `{GUESSED}`. That leaves {self.splits['validation']:,} in `validation` and "
            f"{self.splits['test']:,} in `test`."
        ]

    def write(self, merged: Merged) -> None:
        chunk, self.classes = merged.ours, merged.classes
        if not len(chunk.batch):
            return
        folders = [
            GUESSED if guessed and split in ("dev", "test") else FOLDERS[split or "train"]
            for split, guessed in zip(chunk.batch.splits, merged.guessed, strict=True)
        ]
        self.splits.update(folders)
        self.crossings += crossings(chunk.table, self.classes)
        columns = dict(zip(chunk.table.column_names, chunk.table.columns, strict=True))
        columns = self._targets(chunk.added) | columns
        own = self._modality.training_columns(chunk.batch, self._inputs)
        taken = {*columns, *_RESERVED}
        for name, cells in (*own.items(), *merged.theirs.items()):
            taken.add(name := free_name(name + "_" * name.endswith(_FILE_ENDINGS), taken))
            columns[name] = cells
        if self._modality.suffixes:
            columns = {"file_name": self._write_files(chunk, folders)} | columns
        table, where = pa.table(columns), pa.array(folders)
        for name in dict.fromkeys(folders):
            self._writer(name).write(table.filter(pc.equal(where, name)))

    def _targets(self, added: pa.Table) -> dict[str, pa.Array]:
        """What a classifier is trained on: each row's label as a class number, and its weight."""
        found, weight = {}, np.ones(added.num_rows)
        for attribute, names in self.classes.items():
            number = pc.index_in(added[f"{attribute}_label"], pa.array(names)).cast(pa.int64())
            found[self.class_column(attribute)] = number
            sure = pc.if_else(number.is_null(), 0.0, added[f"{attribute}_probability"])
            weight = np.minimum(weight, sure.to_numpy())
        return found | {"weight": pa.array(weight)}

    def _writer(self, split: str) -> RowWriter:
        if split not in self._writers:
            name = "metadata.parquet" if self._modality.suffixes else "rows.parquet"
            features = {  # by which Hugging Face's readers know the classes' names
                self.class_column(attribute): {"_type": "ClassLabel", "names": names}
                for attribute, names in self.classes.items()
            }
            metadata = {"huggingface": json.dumps({"info": {"features": features}})}
            writer = RowWriter(self._folder / split / name, metadata=metadata)
            self._writers[split] = self.enter_context(writer)
        return self._writers[split]

    def _write_files(self, chunk: Relabelled, folders: list[str]) -> pa.Array:
        """Under numbers, since the sources' own names may clash, or lead elsewhere."""
        names = []
        for folder in set(folders):
            (self._folder / folder).mkdir(exist_ok=True)
        for sample, folder in zip(chunk.batch.samples, folders, strict=True):
            content, suffix = self._modality.as_file(sample)
            names.append(f"{self._files:07}.{suffix}")
            (self._folder / folder / names[-1]).write_bytes(content)
            self._files += 1
        return pa.array(names, pa.string())


def crossings(table: pa.Table, attributes: Iterable[str]) -> Crossings:
    found = Crossings()
    for attribute in attributes:
        names = "dataset", f"{attribute}_original", f"{attribute}_label"
        for dataset, own, given in zip(*(table[n].to_pylist() for n in names), strict=True):
            found.update((dataset, attribute, label, given) for label in set(own))
    return found
