"""Merged rows and their files, laid out as Hugging Face's `datasets` loads them."""

import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelspace.formats.writing import RowWriter
from labelspace.modalities import modality_named
from labelspace.outputs.columns import free_name
from labelspace.outputs.merging import Merge, Merged
from labelspace.space.rows.relabelling import Relabelled

_FOLDERS = {"train": "train", "dev": "validation", "test": "test"}
GUESSED = "guessed"  # no word in it is one that `datasets` takes for a split of its own
# `imagefolder` and `audiofolder` take these for their own.
_RESERVED = {"file_name", "file_names", "image", "audio"}
_FILE_ENDINGS = "_file_name", "_file_names"


def folder_of(split: str | None, guessed: bool) -> str:
    """Rows that have no split go with `train`.

    A dev or test row whose label is the model's guess goes to `guessed`: a score on it would
    measure agreement with labelspace.
    """
    return GUESSED if guessed and split in ("dev", "test") else _FOLDERS[split or "train"]


class FolderWriter(ExitStack):
    """A folder for each split."""

    first_class = 0

    def __init__(self, merge: Merge, folder: Path) -> None:
        super().__init__()
        self._inputs, self._folder = merge.space.manifest.inputs, folder
        self._modality, self.classes = modality_named(merge.space.modality), merge.classes
        self._writers: dict[str, RowWriter] = {}
        self._files = 0
        loader = f"{self._modality.name}folder" if self._modality.suffixes else "parquet"
        self.loading = f'datasets.load_dataset("{loader}", data_dir=FOLDER)'
        self.splits: Counter[str] = Counter()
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
        chunk = merged.ours
        if not len(chunk.batch):
            return
        folders = list(map(folder_of, chunk.batch.splits, merged.guessed))
        self.splits.update(folders)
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
