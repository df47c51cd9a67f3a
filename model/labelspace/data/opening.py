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
from labelspace.data.corpora.emotions import is_dailydialog, read_dailydialog, recognise_corpus
from labelspace.data.folders.class_folders import read_class_folders
from labelspace.data.folders.layouts import read_folder
from labelspace.data.memory import memory_table
from labelspace.data.stored_options import Resolved
from labelspace.errors import InputError, suggest
from labelspace.formats.archives import unpack
from labelspace.formats.arff import read_arff
from labelspace.formats.arrays import read_arrays
from labelspace.formats.arrow import read_parquet
from labelspace.formats.columns import is_split, split_in, split_name
from labelspace.formats.delimited import read_delimited
from labelspace.formats.detection import detect_format
from labelspace.formats.fasttext import read_fasttext
from labelspace.formats.json_records import read_json
from labelspace.formats.surveys import check_spss_header, read_survey
from labelspace.formats.table import Table
from labelspace.formats.workbooks import read_workbook
from labelspace.modalities import modality_of_file
from labelspace.modalities.sample_files import Walk, linked_name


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
    ignored: int = 0  # files that are no part of the dataset
    origin: "Source | None" = None  # whose unpacked files this one shares, and so keeps alive
    resolved: list[Resolved] = field(default_factory=list)  # when it was stored
    # Stored in format version 1, which kept nothing that was detected. Such a dataset gives the
    # rows, samples and labels that it gave then, so no later rule that changes them applies to it.
    legacy: bool = False

    def format_of(self, path: Path, name: str) -> str:
        return detect_format(path, name, self.options, legacy=self.legacy)

    def linked(self, table: Table) -> Path | None:
        folder = self.copies and self.copies / linked_name(table.name)
        return folder if folder and folder.is_dir() else None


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
    return (
        _is_file(value)
        or _are_files(value)
        or hasattr(value, "column_names")
        or (hasattr(value, "columns"))
    )


def _with_split(source: Source, key: object) -> Source:
    if not is_split(str(key)):
        raise InputError(f"{key!r} is no split. {suggest(str(key), ['train', 'dev', 'test'])}")
    source.split = split_name(str(key))
    return source


def read_source(source: Source) -> Source:
    """Fill in the tables of `source.path`."""
    path = source.path or Path()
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
        for table in source.tables:
            table.legacy = source.legacy
        if source.path != path and source.path.is_file():
            for table in source.tables:
                table.folder = path.parent
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    return source


def _unpacked(source: Source, path: Path, name: str) -> Path:
    """`path`, or what it holds, in a temporary folder that lasts as long as `source`."""
    layers = 0
    while path.is_file() and source.format_of(path, name) == "archive":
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

    def read_member(member: Path, member_name: str) -> list[Table]:
        inner = _unpacked(source, member, member_name)
        tables = _read(source, inner, member_name, (*within, member_name))
        for table in tables if inner != member else ():
            if inner.is_file():
                table.folder = member.parent
            else:
                table.root = inner
                if table.name != member_name:
                    table.name = f"{member_name}/{table.name}"
        return tables

    walk = Walk(path, confine=source.root is not None)
    tables = read_folder(walk, name, source.options, read_member, legacy=source.legacy)
    source.ignored += walk.ignored
    return tables


def _read_file(source: Source, path: Path, name: str, key: str) -> list[Table]:
    options = source.options
    stored = [each for each in source.resolved if each.file == key and each.format]
    known = stored[0] if stored else Resolved()
    kind = known.format or source.format_of(path, name)
    if kind == "dailydialog" or is_dailydialog(path.name):
        return [read_dailydialog(path, name, options.encoding)]
    if kind == "sample" and (modality := modality_of_file(path.name)):
        return [read_class_folders(path.parent, name, {"": [path.name]}, modality.noun)]
    if kind in ("folder", "iemocap"):
        raise InputError(f"{name} is a file, but the format {kind} is a folder's. Name the folder.")
    if kind in ("npy", "npz"):
        tables = read_arrays(path, name)
    elif kind == "parquet":
        tables = [read_parquet(path, name)]
    elif kind == "xlsx":
        tables = read_workbook(path, name, options, stored, legacy=source.legacy)
    elif kind in ("sav", "dta"):
        if kind == "sav" and not stored:
            check_spss_header(path, name)
        tables = [read_survey(path, name, kind, options.encoding)]
    elif kind in ("arff", "fasttext"):
        read = read_arff if kind == "arff" else read_fasttext
        tables = [read(path, name, options.encoding or known.encoding)]
    elif kind in ("json", "jsonl", "emotionlines"):
        tables = read_json(path, name, options, known)
    else:
        tables = [read_delimited(path, name, options, known, "," if kind == "csv" else "\t")]
    for table in tables:
        table.files, table.folder = [path], path.parent
        table.resolved.file, table.resolved.format = key, kind
        if recognise_corpus(table) != kind and kind in ("emotionlines", "emocontext"):
            raise InputError(
                f"{name} does not have the columns of {kind}, but {table.schema.names[:12]}. "
                "Leave `format` out."
            )
    return tables if source.legacy else list(map(recognise_export, tables))
