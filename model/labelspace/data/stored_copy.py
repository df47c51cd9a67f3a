"""A dataset's own copy, which outlives the files that it was read from."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from labelspace.config.reader_options import PARSING_OPTIONS, ReaderOptions
from labelspace.data.column_roles import Part
from labelspace.data.dataset import Dataset
from labelspace.data.folders.layouts import is_table_name
from labelspace.data.migration import add_rows, parse_as_released
from labelspace.data.opening import Source, read_source
from labelspace.data.stored_rows import ROWS, read_rows, write_rows
from labelspace.errors import InputError
from labelspace.folders import new_folder
from labelspace.formats.walking import Walk, is_clutter
from labelspace.modalities import modality_named, modality_of_file
from labelspace.modalities.image import Images
from labelspace.modalities.sample_files import linked_name

_MANIFEST = "dataset.json"
_FORMAT_VERSION = 3  # 1 and 2 kept no parsed rows, and get them when they are first opened


def save_dataset(dataset: Dataset, folder: Path) -> None:
    """Copy a dataset's files and options into a new folder, whole or not at all.

    Its parsed rows and the roles of their columns are what is read from then on. The files stay as
    they were written, unpacked, so that `load_dataset` can be asked to parse them another way.
    """
    with new_folder(folder) as scratch:
        places = {id(s): scratch / str(number) for number, s in enumerate(dataset.sources)}
        sources = [_save_source(s, dataset, places[id(s)]) for s in dataset.sources]

        def copy_file(part: Part, cell: str, path: str) -> None:
            if part.table.root or _is_within(path, cell, part.source.path):
                return
            copies = places[id(part.source)] / "linked" / linked_name(part.table.name)
            copies.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copies / linked_name(cell))

        packed = all(s.root and s.root == s.path for s in dataset.sources)  # nothing lies outside
        if dataset.has_files and not packed:
            for _ in dataset.batches(on_file=copy_file):
                pass
        modality = dataset.modality if dataset.has_samples else None
        manifest = {"format_version": _FORMAT_VERSION, "modality": modality, "sources": sources}
        (scratch / _MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def _is_within(path: str, cell: str, folder: Path | None) -> bool:
    """Whether a copy of `folder` holds this image under the name that its table gives."""
    inner = os.path.normpath(path).removeprefix(f"{folder}/")
    hidden = any(map(is_clutter, inner.split("/")))
    return bool(modality_of_file(inner)) and not (
        hidden or inner.startswith("/") or cell.startswith("/")
    )


def _save_source(source: Source, dataset: Dataset, place: Path) -> dict[str, Any]:
    if source.path is None:
        raise InputError("Data in memory cannot be stored. Write it to a file first.")
    files = place / "files"
    files.mkdir(parents=True)
    if source.path.is_dir():
        # The recordings beside a corpus of texts are large, and no part of it.
        kept = {modality_named(each) for each in (Images.name, dataset.modality) if each}
        read = {path for table in source.tables for path in table.files}
        for name in list(Walk(source.path).files()):
            wanted = (
                modality_of_file(name) in kept
                or is_table_name(name)
                or source.path / name in read
                or Path(name).name == "README.md"
            )
            if wanted and (source.path / name).is_file():
                (files / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source.path / name, files / name)
    else:
        for path in {source.path, *(path for table in source.tables for path in table.files)}:
            shutil.copyfile(path, files / path.name)
    options = source.options.given()
    parts = [part for part in dataset.parts if part.source is source]
    (place / ROWS).mkdir()
    write_rows(source, [part.roles() for part in parts], place / ROWS)
    if source.options.label_names:  # a file of names is copied as its content
        named = filter(source.options.names_for, parts[0].labels)
        options["label_names"] = {name: parts[0].labels[name].parser.names for name in named}
    return {
        "name": source.name,
        "file": None if source.path.is_dir() else source.path.name,
        "split": source.split,
        "ignored": source.ignored,
        "options": options,
    }


def load_dataset(
    folder: Path, options: ReaderOptions | None = None, *, modality: str | None = None
) -> Dataset:
    """Open what `save_dataset` wrote, with `options` over those that it was saved with.

    Nothing outside `folder` is read, whatever they say.
    """
    manifest = _manifest(folder)
    modality = modality or (None if options else manifest["modality"])

    def sources(*, anew: bool) -> list[Source]:
        return [
            _load_source(folder.absolute() / str(number), entry, manifest, options, anew=anew)
            for number, entry in enumerate(manifest["sources"])
        ]

    stored = sources(anew=False)
    try:
        return Dataset(stored, modality)
    except InputError:
        if not (options and options.named_columns()):
            raise
    return Dataset(sources(anew=True), modality)  # their names may show another header or sheet


def _load_source(
    place: Path, entry: Any, manifest: Any, options: ReaderOptions | None, *, anew: bool
) -> Source:
    saved, files = ReaderOptions(**entry["options"]), place / "files"
    chosen = _over(options or ReaderOptions(), saved)
    path = files / (entry["file"] or "")
    source = Source(chosen, entry["split"], entry["name"], path, files, place / "linked")
    is_old = manifest["format_version"] < _FORMAT_VERSION
    if not (place / ROWS).exists():
        add_rows(replace(source, options=saved), entry, manifest, place)
    stored = read_rows(replace(source, tables=[], roles=[]), place)
    if anew or any(getattr(saved, name) != getattr(chosen, name) for name in PARSING_OPTIONS):
        source = parse_as_released(source, {}, manifest) if is_old else read_source(source)
        for table, before in zip(source.tables, stored.tables, strict=False):
            table.split = table.split or before.split
        stored = source
    stored.ignored = entry["ignored"]
    return stored


def is_current(folder: Path) -> bool:
    """Whether a stored dataset is read by the same rules as a copy that is made now."""
    try:
        return bool(_manifest(folder)["format_version"] == _FORMAT_VERSION)
    except InputError:
        return False


def _manifest(folder: Path) -> Any:
    try:
        manifest = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        raise InputError(f"{folder} holds no saved dataset. Add the dataset again.") from None
    if manifest["format_version"] > _FORMAT_VERSION:
        raise InputError(f"{folder} was saved by a newer labelspace. Upgrade to read it.")
    return manifest


def _over(options: ReaderOptions, saved: ReaderOptions) -> ReaderOptions:
    """Saved label names follow their column, whatever attribute it is read as now."""
    kept = saved.given()
    if options.labels and list(options.labels.values()) != list(saved.labels.values()):
        kept.pop("label_layout", None)  # it spoke of other columns
    if options.labels and kept.pop("label_names", None):
        by_column = {str(column): saved.names_for(name) for name, column in saved.labels.items()}
        kept["label_names"] = {
            name: by_column[str(column)]
            for name, column in options.labels.items()
            if by_column.get(str(column))
        }
    return ReaderOptions(**(kept | options.given()))
