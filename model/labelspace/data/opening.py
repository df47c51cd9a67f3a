"""From what a user names to its tables: unpack it, tell its format, and call that reader."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labelspace.config.reader_options import FileSpec, ReaderOptions
from labelspace.data.corpora.annotation_tools import recognise_export
from labelspace.data.corpora.emotions import (
    CORPORA,
    is_dailydialog,
    read_dailydialog,
    recognise_corpus,
)
from labelspace.data.corpora.hugging_face import add_class_names
from labelspace.data.folders.class_folders import read_class_folders
from labelspace.data.folders.layouts import read_folder
from labelspace.data.memory import memory_table
from labelspace.data.regions import FOLDER_FORMATS
from labelspace.data.stored_roles import Roles
from labelspace.errors import InputError, suggest
from labelspace.formats.archives import unpack
from labelspace.formats.base import File
from labelspace.formats.columns import split_in, split_name
from labelspace.formats.registry import format_of, formats, is_packed
from labelspace.formats.table import Table
from labelspace.formats.walking import Walk
from labelspace.modalities import modality_of_file


@dataclass
class Source:
    """One path, or one object in memory, and the tables that it holds."""

    options: ReaderOptions
    split: str | None = None  # where the user gave one
    name: str = ""
    path: Path | None = None  # once it is unpacked
    root: Path | None = None  # nothing outside it may be read
    copies: Path | None = None  # of images that lay outside a dataset when it was saved
    tables: list[Table] = field(default_factory=list)
    roles: list[Roles] = field(default_factory=list)  # of each table, if it was stored
    unpacked: list[Path] = field(default_factory=list)  # the folders that its archives became
    ignored: int = 0  # files that are no part of the dataset
    origin: "Source | None" = None  # whose unpacked files this one shares, and so keeps alive

    def file(self, path: Path, name: str) -> File:
        return File(path, name, self.options)

    def parse(self, file: File, place: str) -> list[Table]:
        """The tables of one file, which lies at `place` within the source."""
        return list(map(recognise_export, format_of(file).read(file)))


def open_sources(data: Any, options: ReaderOptions, *, confine: bool = False) -> list[Source]:
    if _is_file(data):
        data = [data]
    elif not _are_files(data):
        if isinstance(data, Mapping) and data and all(map(_holds_rows, data.values())):
            return [
                _with_split(source, key)
                for key, value in data.items()
                for source in open_sources(value, options, confine=confine)
            ]
        return [Source(options, tables=[recognise_export(memory_table(data))])]
    sources = []
    for item in data:
        own = item.over(options) if isinstance(item, FileSpec) else options
        path = Path(item.path if isinstance(item, FileSpec) else item).expanduser().absolute()
        root = (path if path.is_dir() else path.parent) if confine else None
        sources.append(read_source(Source(own, None, path.name, path, root)))
    for source in sources if len(sources) > 1 else ():
        for table in source.tables:
            table.split = table.split or split_in(source.name)
    return sources


def _is_file(item: object) -> bool:
    return isinstance(item, str | os.PathLike | FileSpec)


def _are_files(data: object) -> bool:
    """Not texts, and not the paths of single images: those are samples."""
    if not (isinstance(data, list | tuple) and data):
        return False
    return all(
        isinstance(item, FileSpec)
        or (isinstance(item, os.PathLike) and not modality_of_file(str(item)))
        for item in data
    )


def _holds_rows(value: object) -> bool:
    """Whether a mapping's value is a whole split, rather than a column."""
    is_frame = hasattr(value, "column_names") or hasattr(value, "columns")
    return _is_file(value) or _are_files(value) or is_frame


def _with_split(source: Source, key: object) -> Source:
    source.split = split_name(str(key))
    if not source.split:
        raise InputError(f"{key!r} is no split. {suggest(str(key), ['train', 'dev', 'test'])}")
    return source


def read_source(source: Source) -> Source:
    """Fill in the tables of `source.path`."""
    path, known = source.path or Path(), [*formats(), "folder", *FOLDER_FORMATS, *CORPORA]
    if (stated := source.options.format) and stated not in known:
        raise InputError(f"There is no format {stated!r}. {suggest(stated, known, 20)}")
    try:
        if not os.path.exists(path):  # noqa: PTH110 (pathlib raises for a name that is too long)
            listed = os.path.isdir(path.parent) and not source.root  # noqa: PTH112
            hint = suggest(path.name, [p.name for p in path.parent.iterdir()] if listed else ())
            advice = hint if hint.startswith("Did") else "Check the path."
            raise InputError(f"{path!s:.300} does not exist. {advice}")
        source.path = _unpacked(source, path, source.name)
        if source.path != path and source.path.is_dir():
            source.root = source.path
        source.tables = _read(source, source.path, source.name)
        if source.path != path and source.path.is_file():
            for table in source.tables:
                table.folder = path.parent
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    return source


def _unpacked(source: Source, path: Path, name: str) -> Path:
    """`path`, or what it holds, in a temporary folder that lasts as long as `source`."""
    layers = 0
    while path.is_file() and is_packed(File(path, name, source.options)):
        if (layers := layers + 1) > 2:  # a gzip file of a zip, at most
            raise InputError(f"{name} is packed several times over. Unpack it first.")
        scratch = Path(tempfile.mkdtemp(prefix="labelspace-"))
        cleanup = weakref.finalize(source, shutil.rmtree, scratch, ignore_errors=True)
        try:
            path, ignored = unpack(path, name, scratch)
        except BaseException:
            cleanup()
            raise
        source.ignored += ignored
    return path


def _read(source: Source, path: Path, name: str, within: tuple[str, ...] = ()) -> list[Table]:
    """`within` names the members that lead from the source to `path`."""
    if not path.is_dir():
        return _read_file(source, path, name, "/".join(within))
    if len(within) > 1:
        raise InputError(f"{source.name} holds archives within archives. Unpack them first.")

    def read_member(member: str) -> list[Table]:
        inner = _unpacked(source, path / member, member)
        was_packed = inner != path / member
        if was_packed:
            source.unpacked.append(inner if inner.is_dir() else inner.parent)
        tables = _read(source, inner, member, (*within, member))
        for table in tables if was_packed else ():
            if inner.is_file():
                table.folder = (path / member).parent
            else:
                table.root = inner
                table.name = member if table.name == member else f"{member}/{table.name}"
        return tables

    walk = Walk(path, confine=source.root is not None)
    tables = read_folder(walk, name, source.options, read_member, source.file)
    add_class_names(tables, path)
    source.ignored += walk.ignored
    return tables


def _read_file(source: Source, path: Path, name: str, place: str) -> list[Table]:
    if not path.is_file():
        raise InputError(f"{name} is not a regular file. Save its content to one first.")
    stated = source.options.format
    if stated == "dailydialog" or is_dailydialog(path.name):
        return [read_dailydialog(path, name, source.file)]
    if modality := modality_of_file(path.name):
        return [read_class_folders(path.parent, name, [path.name], modality.noun)]
    if stated in ("folder", "iemocap", *FOLDER_FORMATS):
        raise InputError(f"{name} is a file, but the format {stated} is a folder's. Name that.")
    tables = source.parse(source.file(path, name), place)
    for table in tables:
        table.files, table.folder = [path], path.parent
        if recognise_corpus(table) != stated and stated in CORPORA:
            raise InputError(
                f"{name} does not have the columns of {stated}, but {table.schema.names[:12]}. "
                "Leave `format` out."
            )
    return tables
