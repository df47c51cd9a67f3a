"""Merged rows and their files, laid out as Hugging Face's `datasets` loads them."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from labelspace.data.formats.writing import RowWriter
from labelspace.modalities import modality_named
from labelspace.outputs.columns import Targets, free_name
from labelspace.space.loaded import FrozenSpace
from labelspace.space.rows.relabelling import Relabelled

FOLDERS = {"train": "train", "dev": "validation", "test": "test"}
# `imagefolder` and `audiofolder` take these for their own.
_RESERVED, _FILE_ENDINGS = (
    {"file_name", "file_names", "image", "audio"},
    ("_file_name", "_file_names"),
)


class FolderWriter(ExitStack):
    """A folder for each split. Rows that have no split go with `train`."""

    def __init__(self, space: FrozenSpace, to: str | None, folder: Path) -> None:
        super().__init__()
        self.targets, self._inputs = Targets(space, to), space.manifest.inputs
        self._modality, self._folder = modality_named(space.modality), folder
        self._writers: dict[str, RowWriter] = {}
        self._files = 0
        self.splits: Counter[str] = Counter()
        # By dataset, attribute, the row's own label and the one that it was given.
        self.crossings: Counter[tuple[str, str, str, str | None]] = Counter()

    def write(self, chunk: Relabelled, others: dict[str, pa.ChunkedArray]) -> None:
        if not len(chunk.batch):
            return
        folders = [FOLDERS[split or "train"] for split in chunk.batch.splits]
        self.splits.update(folders)
        self._count(chunk.table)
        columns = dict(zip(chunk.table.column_names, chunk.table.columns, strict=True))
        columns = self.targets(chunk.added) | columns
        own = self._modality.training_columns(chunk.batch, self._inputs)
        taken = {*columns, *_RESERVED}
        for name, cells in (*own.items(), *others.items()):
            taken.add(name := free_name(name + "_" * name.endswith(_FILE_ENDINGS), taken))
            columns[name] = cells
        if self._modality.suffixes:
            columns = {"file_name": self._write_files(chunk, folders)} | columns
        table, where = pa.table(columns), pa.array(folders)
        for name in dict.fromkeys(folders):
            self._writer(name).write(table.filter(pc.equal(where, name)))

    def _writer(self, split: str) -> RowWriter:
        if split not in self._writers:
            name = "metadata.parquet" if self._modality.suffixes else "rows.parquet"
            writer = RowWriter(self._folder / split / name, metadata=self.targets.metadata)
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

    def _count(self, table: pa.Table) -> None:
        for attribute in self.targets.names:
            names = "dataset", f"{attribute}_original", f"{attribute}_label"
            for dataset, own, given in zip(*(table[n].to_pylist() for n in names), strict=True):
                self.crossings.update((dataset, attribute, label, given) for label in set(own))
