"""Reading a mapping's rows back: in pages, thinned for a plot, or one row's picture."""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from pydantic import BaseModel

from labelspace.config.reader_options import ReaderOptions
from labelspace.errors import NotFoundError
from labelspace.modalities import modality_named
from labelspace_service.operations.catalogue.mappings import find_mapping
from labelspace_service.operations.catalogue.spaces import require_space
from labelspace_service.operations.data.datasets import open_stored
from labelspace_service.operations.records import Page
from labelspace_service.store import row_files
from labelspace_service.store.store import Store


class MappedRow(BaseModel):
    """Every dictionary is keyed by attribute."""

    index: int
    id: str
    split: str | None
    sample: str | None
    """The text, or the image's path."""
    labels: dict[str, list[str]]
    coordinates: dict[str, list[float]]
    sd: dict[str, list[float]]
    source: dict[str, str]
    outlier: bool


class Points(BaseModel):
    """Lists with an entry for each row that was drawn. Dictionaries are keyed by attribute."""

    total: int
    index: list[int]
    coordinates: dict[str, list[list[float | None]]]
    """One list for each axis."""
    labels: dict[str, list[str | None]]
    """A row's first label."""
    outlier: list[bool]


def read_rows(store: Store, key: str, offset: int, limit: int) -> Page[MappedRow]:
    total = find_mapping(store, key)["rows"]
    wanted = np.arange(min(offset, total), min(offset + limit, total))
    table = row_files.read_rows(store.artefacts.path("mappings", key), wanted)
    items = []
    for index, flat in enumerate(table.to_pylist(), offset):
        row: dict[str, Any] = {"labels": {}, "coordinates": {}, "sd": {}, "source": {}}
        for name, value in flat.items():
            field, _, attribute = name.partition(":")
            if not attribute:
                row[field] = value
            elif flat[f"source:{attribute}"]:
                row[field][attribute] = value
        items.append(MappedRow(index=index, **row))
    return Page.of(items, offset, total)


def read_points(store: Store, key: str, limit: int, axes: int | None) -> dict[str, Any]:
    """`Points`, with arrays for lists: validating a million numbers would take seconds."""
    total = find_mapping(store, key)["rows"]
    wanted = np.sort(np.random.default_rng(0).choice(total, min(limit, total), replace=False))
    folder = store.artefacts.path("mappings", key)
    table = row_files.read_rows(folder, wanted, ("coordinates", "labels", "outlier"))
    points: dict[str, Any] = {"total": total, "index": wanted, "coordinates": {}, "labels": {}}
    for name in table.column_names:
        field, _, attribute = name.partition(":")
        column = table[name].combine_chunks()
        if field == "coordinates":
            values = column.flatten().to_numpy().reshape(-1, column.type.list_size)
            points[field][attribute] = np.ascontiguousarray(values.T[:axes].round(3))
        elif field == "labels":
            first = pc.list_slice(column, 0, 1, return_fixed_size_list=True).values
            points[field][attribute] = first.to_pylist()
        else:
            points[field] = column.to_pylist()
    return points


def read_preview(store: Store, key: str, index: int, noun: str) -> tuple[bytes, str]:
    """A row's picture or sound as a small file, and its media type."""
    mapping = find_mapping(store, key)
    with store.database.read() as connection:
        modality = require_space(connection, mapping["space_id"])["modality"]
    if (
        modality_named(modality_named(modality).document_modality or modality).noun != noun
        or mapping["dataset"] is None
    ):
        raise NotFoundError(f"The store has no {noun}s of mapping {key}. Read its rows instead.")
    if not (rows := read_rows(store, key, index, 1).items):
        raise NotFoundError(f"Mapping {key} has {mapping['rows']:,} rows. Ask for an earlier one.")
    options = ReaderOptions(**mapping["options"])
    dataset = open_stored(store, mapping["dataset"], options, modality).dataset
    return modality_named(modality).preview(dataset.sample(rows[0].sample or "", rows[0].split))
