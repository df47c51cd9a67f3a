"""Whatever a user holds as one file that a service can read, and the request that reads it."""

import shutil
import tempfile
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from labelspace.client.connection import Connection
from labelspace.config.reader_options import FILE_OPTIONS, ReaderOptions
from labelspace.data.dataset import Dataset, open_dataset
from labelspace.data.memory import memory_table
from labelspace.formats.table import Rejected
from labelspace.packing import names_column, pack_dataset

_IN_QUERY = ("format", "encoding", "separator", "sheet")  # needed to read the upload at all


@dataclass(frozen=True)
class RemoteDataset:
    """A dataset in the service's store. Give it wherever `data` is taken."""

    id: str
    name: str
    rows: int
    columns: list[str]
    _reading: dict[str, Any] = field(default_factory=dict, repr=False)
    _unsent: list[Rejected] = field(default_factory=list, repr=False)

    @classmethod
    def _of(cls, reply: dict[str, Any]) -> "RemoteDataset":
        return cls(reply["id"], reply["name"], reply["rows"], reply["columns"])

    def _request(self) -> dict[str, Any]:
        return {"dataset": self.id, **self._reading}


def upload(
    connection: Connection,
    data: Any,
    name: str | None,
    options: ReaderOptions,
    modality: str | None,
    **query: str,
) -> RemoteDataset:
    if isinstance(data, RemoteDataset):
        return replace(data, _reading=data._reading | options.given())
    dataset, reading = open_dataset(data, options, modality=modality), options.given()
    unsent: list[Rejected] = []
    with tempfile.TemporaryDirectory(prefix="labelspace-") as scratch:
        if not (file := _as_it_is(data, dataset, Path(scratch))):
            file = Path(scratch, "data.zip")
            pack_dataset(dataset, file, "parquet", exact=True, on_rejected=unsent.extend)
            reading = _as_packed(dataset, reading)
        reply = connection.request(
            "POST",
            "datasets",
            file,
            name=name,
            filename=file.name,
            columns=",".join(reading.get("columns", [])) or None,
            **{key: reading.get(key) for key in _IN_QUERY},
            **query,
        )
    reading = {key: value for key, value in reading.items() if key != "format"}
    return replace(RemoteDataset._of(reply), _reading=reading, _unsent=unsent)


def _as_it_is(data: Any, dataset: Dataset, scratch: Path) -> Path | None:
    """None where the data lies in several places, as a table and its images do."""
    source, file = dataset.sources[0], scratch / "data.parquet"
    if len(dataset.sources) > 1 or source.split or isinstance(source.options.label_names, str):
        return None
    if isinstance(data, str | Path) and (path := Path(data)).is_dir():
        return Path(shutil.make_archive(str(scratch / path.resolve().name), "zip", path))
    if isinstance(data, str | Path):
        is_whole = not dataset.has_files or zipfile.is_zipfile(data)
        return Path(data) if is_whole else None
    if source.path or dataset.has_files:
        return None
    if hasattr(data, "features"):  # Hugging Face's own writer keeps the names of its classes
        data.to_parquet(file)
    else:
        pq.write_table(pa.concat_tables(c.table for c in memory_table(data).chunks(2**16)), file)
    return file


def _as_packed(dataset: Dataset, reading: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in reading.items() if key not in FILE_OPTIONS}
    named = {a: column for a in dataset.attributes if (column := names_column(dataset, a))}
    if named:
        kept.pop("label_names", None)
        kept["labels"] = kept.get("labels", {}) | named
    return kept
