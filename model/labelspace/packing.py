"""A dataset as one zip: a table of its rows, and the files that the table lists."""

import zipfile
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa

from labelspace.data.dataset import Batch, Dataset
from labelspace.data.document_writing import add_document, open_writer
from labelspace.errors import InputError
from labelspace.folders import whole_file
from labelspace.formats.columns import texts
from labelspace.formats.regions.rows import LABEL
from labelspace.formats.regions.writers import WRITERS
from labelspace.formats.table import Rejected
from labelspace.formats.writing import RowWriter
from labelspace.modalities import modality_named
from labelspace.overwriting import refusal

_MARK = b"A dataset exported by labelspace"  # the zip's comment, by which it may be replaced


def pack_dataset(
    dataset: Dataset,
    target: Path,
    format: str,
    *,
    exact: bool = False,
    on_rejected: Callable[[list[Rejected]], None] | None = None,
) -> tuple[int, int]:
    """Returns how many rows were written, and how many rejected."""
    if target.suffix.lower() != ".zip":
        raise InputError(f"Cannot write {target.name}. End its name in .zip.")
    if target.exists() and not _is_packed(target):
        raise refusal(target, "not an exported dataset")
    with whole_file(target) as packed, zipfile.ZipFile(packed, "w") as archive:
        archive.comment = _MARK
        if dataset.has_regions:
            return _pack_documents(dataset, packed.with_name("dataset"), archive, on_rejected)
        with RowWriter(packed.with_name(f"rows.{format}"), exact=exact) as rows:
            for batch in dataset.batches():
                rows.write(_table(dataset, batch, archive, rows.written))
                (on_rejected or rows.reject)(batch.rejected)
        archive.write(rows.path, rows.path.name, zipfile.ZIP_DEFLATED)
        if rows.rejected:  # under an ending that no reader takes for more of the rows
            archive.write(rows.rejected_path, "rejected.log", zipfile.ZIP_DEFLATED)
    return rows.written, rows.rejected


def _pack_documents(
    dataset: Dataset,
    folder: Path,
    archive: zipfile.ZipFile,
    on_rejected: Callable[[list[Rejected]], None] | None,
) -> tuple[int, int]:
    """In the format of regions that holds most, since a table has no room for their documents."""
    kind = next(iter(WRITERS[dataset.modality or ""].values()))
    written, rejected = 0, list[Rejected]()
    cells = (
        texts(chunk.table, LABEL) for part in dataset.parts for chunk in part.table.chunks(4096)
    )
    declared = (name for part in dataset.parts for name in part.table.label_names.get(LABEL, ()))
    classes = list(dict.fromkeys(chain(declared, chain.from_iterable(cells))))
    folder.mkdir()
    with open_writer(kind, folder, classes, [dataset]) as writer:
        for batch in dataset.batches():
            kept = {(region.whole, region.number) for region in batch.samples}
            for whole in batch.documents:
                document = whole.document
                assert document
                own = [each for at, each in enumerate(document.annotations) if (whole, at) in kept]
                add_document(
                    writer, whole.split or "all", whole, replace(document, annotations=own)
                )
            written, rejected = written + len(batch), rejected + batch.rejected
        writer.finish()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        archive.write(path, path.relative_to(folder))
    if on_rejected:
        on_rejected(rejected)
    elif rejected:
        archive.writestr("rejected.log", "".join(f"{row}\n" for row in rejected))
    return written, len(rejected)


def names_column(dataset: Dataset, attribute: str) -> str | None:
    """Where an attribute's labels are codes, the column that is added for their names."""
    coded = any(source.options.names_for(attribute) for source in dataset.sources)
    return f"{attribute}_names" if coded and not dataset.has_regions else None


def _table(dataset: Dataset, batch: Batch, archive: zipfile.ZipFile, first: int) -> pa.Table:
    """The user's columns, and what the files' names or the reader's options had added to them."""
    columns = dict(zip(batch.table.column_names, batch.table.columns, strict=True))
    if dataset.has_files and dataset.has_samples:
        modality, paths = modality_named(dataset.modality or ""), []
        for number, sample in enumerate(batch.samples, first):
            content, suffix = modality.as_file(sample)
            paths.append(f"{modality.noun}s/{number}.{suffix}")
            archive.writestr(paths[-1], content)
        columns[dataset.parts[0].sample[0]] = pa.array(paths, pa.string())
    if any(part.source.split or part.table.split for part in dataset.parts):
        columns.setdefault("split", pa.array(batch.splits, pa.string()))
    for attribute, labels in batch.labels.items():
        if name := names_column(dataset, attribute):
            columns.setdefault(name, pa.array(labels, pa.list_(pa.string())))
    return pa.table(columns)


def _is_packed(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == _MARK
