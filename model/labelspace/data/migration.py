"""Give a dataset of format 1 or 2, which kept only its files, the parsed rows that it had then.

Spaces were fitted on those rows and labels, so they stay as they were, misreadings included.
"""

import ast
import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.column_roles import Part
from labelspace.data.corpora.annotation_tools import recognise_labelling_tool
from labelspace.data.labels.commas import continuations, split_at_commas, whole_cells
from labelspace.data.labels.lists import listed_labels
from labelspace.data.labels.separators import other_separator
from labelspace.data.opening import Source, read_source
from labelspace.data.stored_roles import Roles
from labelspace.data.stored_rows import ROWS, write_rows
from labelspace.folders import scratch_beside
from labelspace.formats.base import File, Format
from labelspace.formats.columns import LABEL_NAMES, TEXT_NAMES, as_text, is_split, is_text, texts
from labelspace.formats.error_cells import is_error_cell
from labelspace.formats.file_types.delimited import NO_SEPARATOR, read_grid
from labelspace.formats.file_types.workbooks import (
    SheetLayout,
    read_workbook,
    sheet_grid,
    sheet_layout,
)
from labelspace.formats.grid import Grid
from labelspace.formats.header import Cells, Header
from labelspace.formats.numbers import looks_numeric
from labelspace.formats.registry import format_by_content, format_by_name, format_of, formats
from labelspace.formats.table import Chunk, Table
from labelspace.modalities.column_guessing import first_cells, is_id, mostly, named_as
from labelspace.modalities.detection import column_kind, usual_words
from labelspace.modalities.text import Texts
from labelspace.modalities.vector import Vectors

_UNDECODED = "\ufffe"  # for bytes that the encoding cannot explain; no text holds it
_MOST_CELLS = 50_000  # different ones, in a column that may have been read as labels
_FIRST_FORMATS = {"csv", "tsv", "json", "jsonl", "parquet", "xlsx", "npy", "npz"}

codecs.register_error(__name__, lambda error: (_UNDECODED, getattr(error, "end", 0)))


def add_rows(source: Source, entry: Any, manifest: Any, place: Path) -> None:
    """Whole or not at all, and beside what was stored, none of which changes."""
    parsed = parse_as_released(source, entry, manifest)
    with scratch_beside(place / ROWS) as scratch:
        write_rows(parsed, parsed.roles, scratch)
        for path in filter(Path.is_file, scratch.rglob("*")):
            with path.open("ab") as file:
                os.fsync(file.fileno())
        try:
            scratch.rename(place / ROWS)
        except OSError:
            if not (place / ROWS).is_dir():  # else another process was first
                raise


def parse_as_released(source: Source, entry: Any, manifest: Any) -> Source:
    """`entry` has what was recorded of the source, unless it is now to be parsed another way."""
    first, records = manifest["format_version"] == 1, entry.get("resolved", [])
    options = source.options
    as_tables = first and not options.format  # no folder was one of texts yet
    released = _Released(
        options.model_copy(update={"format": "tsv"} if as_tables else {}),
        *(source.split, source.name, source.path, source.root, source.copies),
        stated=options,
        first=first,
        records=records,
    )
    tables = [_without_undecoded(table) for table in read_source(released).tables]
    parsed = replace(source, tables=tables, roles=[], unpacked=released.unpacked, origin=released)
    for at, table in enumerate(tables):
        table.split = table.split or entry.get("table_splits", [None] * len(tables))[at]
        if records:
            roles = Roles(**records[at]["roles"])
        else:
            part = Part(parsed, table, None, may_lack_labels=True)
            roles = part.roles()
            if first:
                roles.modality = manifest["modality"]
                roles.sample = _first_sample(part, roles.modality)
                tables[at] = _without_signs(table, roles)
        cells = _distinct_cells(table)
        roles.day_first = False
        roles.splitless = [cell for cell in cells.get(roles.split or "", ()) if not is_split(cell)]
        read_otherwise = {name: _label_cells(own, first=first) for name, own in cells.items()}
        roles.label_cells = {name: own for name, own in read_otherwise.items() if own}
        parsed.roles.append(roles)
    return parsed


class _Guessed(File):
    """Those releases guessed an encoding, and read on past bytes that were not in it."""

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        errors = "replace" if self.codec.startswith(("utf-16", "utf-32")) else __name__
        with self.path.open(encoding=self.codec, errors=errors, newline="") as file:
            yield file


class _OneRow(Header):
    def is_repeated(self, cells: Cells) -> bool:
        return cells in self.rows


@dataclass
class _Released(Source):
    stated: ReaderOptions = field(default_factory=ReaderOptions)
    first: bool = False  # whether it is of format 1
    records: list[Any] = field(default_factory=list)

    def file(self, path: Path, name: str) -> File:
        plain = File(path, name, self.stated)
        kind = format_by_content(plain)
        if self.stated.encoding or (kind and kind.name in ("sav", "dta")):
            return _Guessed(path, name, self.stated)
        return _Guessed(path, name, self.stated.model_copy(update={"encoding": _encoding(plain)}))

    def parse(self, file: File, place: str) -> list[Table]:
        records = [each for each in self.records if each["file"] == place and each["format"]]
        kind = self._format(file, records)
        if kind.name in ("csv", "tsv"):
            if records:
                separator, quoting = records[0]["separator"] or NO_SEPARATOR, records[0]["quoting"]
                found = {"separator": separator, "quoting": quoting}
                file = replace(file, options=file.options.model_copy(update=found))
            tables = [_table(read_grid(file, "," if kind.name == "csv" else "\t"), records)]
        elif kind.name == "xlsx":
            tables = read_workbook(file, partial(self._sheet, records))
        else:
            tables = kind.read(file)
        return tables if self.first else list(map(recognise_labelling_tool, tables))

    def _format(self, file: File, records: list[Any]) -> Format:
        if not self.first:
            return (formats().get(records[0]["format"]) if records else None) or format_of(file)
        stated = formats().get(self.stated.format or "")
        for kind in (format_by_content(file), stated, format_by_name(file.path.name)):
            if kind and kind.name in _FIRST_FORMATS:
                return kind
        return formats()["csv"]

    def _sheet(self, records: list[Any], file: File, title: str, name: str) -> Table:
        layout = SheetLayout() if self.first else sheet_layout(file, title)
        own = [each for each in records if each["sheet"] == title]
        table = _table(sheet_grid(file, title, layout, name), own)
        return replace(table, has_formulas=not self.first)


def _encoding(file: File) -> str:
    for name in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        if file.start.startswith("\ufeff".encode(name)):
            return name[:6]
    even, odd = file.start[::2].count(0), file.start[1::2].count(0)
    if max(even, odd) > len(file.start) / 4 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    with file.path.open("rb") as opened:
        block = next((b for b in iter(partial(opened.read, 2**20), b"") if not b.isascii()), b"")
        text = (block + opened.read(2**20)).decode(errors="surrogateescape")
    invalid = len(re.findall("[\ud800-\udfff]", text))
    return "utf-8" if 2 * invalid <= len(text) - len(text.encode("ascii", "ignore")) else "cp1252"


def _table(grid: Grid, records: list[Any]) -> Table:
    """A header was one row."""
    found = grid.header()
    titles, rows = found.titles, found.rows[:1]
    for record in records[:1]:
        titles = record["title_rows"]
        rows = [grid.head[titles][1]] * record["has_header"]
    return grid.table(_OneRow(titles, rows))


def _without_undecoded(table: Table) -> Table:
    """A row with such bytes was rejected, except in the corpora that have no table."""

    def chunks(size: int) -> Iterator[Chunk]:
        for chunk in table.chunks(size):
            columns = (texts(chunk.table, name) for name in table.schema.names)
            bad = [_UNDECODED in "".join(row) for row in zip(*columns, strict=True)]
            why = "the row has bytes that are not in the file's encoding"
            yield chunk.rejecting(bad, table.name, why)

    corpus = table.detected["format"] in ("dailydialog", "iemocap")
    return table if table.typed or corpus else replace(table, chunks=chunks)


def _first_sample(part: Part, modality: str | None) -> list[str]:
    """In format 1, a text was one column, and a number had no sign of per cent or currency."""
    table = part.table
    is_stated = part.options.sample is not None or table.sample
    if is_stated or modality not in (None, Texts.name, Vectors.name):
        return part.sample
    free = [name for name in table.schema.names if name not in part.taken]
    kinds = {name: column_kind(table, name) for name in free if not is_id(table, name)}
    if modality == Texts.name:
        candidates = [n for n in kinds if kinds[n] == modality and not named_as([n], LABEL_NAMES)]
        words = {name: usual_words(table, name) for name in candidates}
        wordy = [name for name in words if words[name] >= max(words.values()) / 2]
        return (named_as(free, TEXT_NAMES) or wordy or part.sample)[:1]
    if modality is None or Vectors.name in kinds.values():
        return part.sample[:1] if modality else []
    numbers = Vectors().guess_columns(table, free)
    return [name for name in numbers if mostly(list(map(looks_numeric, first_cells(table, name))))]


def _without_signs(table: Table, roles: Roles) -> Table:
    def chunks(size: int) -> Iterator[Chunk]:
        for chunk in table.chunks(size):
            problems = {
                line: f"column {name!r} holds {cell!r:.40}, which is not a finite number"
                for name in roles.sample
                for line, cell in zip(chunk.lines, texts(chunk.table, name), strict=True)
                if not looks_numeric(cell) and looks_numeric(cell, units=True)
            }
            yield replace(chunk, problems=problems)

    known = roles.modality == Vectors.name and {*roles.sample} <= {*table.schema.names}
    return replace(table, chunks=chunks) if known and not table.typed else table


def _distinct_cells(table: Table) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {each.name: set() for each in table.schema if is_text(each.type)}
    for chunk in table.chunks(4096):
        for name in found.keys() - chunk.pixels.keys():
            found[name].update(cell for cell in texts(chunk.table, name) if len(cell) < 1000)
        found = {name: cells for name, cells in found.items() if len(cells) <= _MOST_CELLS}
    return found


def _label_cells(cells: set[str], *, first: bool) -> dict[str, list[str] | None]:
    """Those that gave other labels than they would today."""
    ranges = whole_cells(cells)
    continued = continuations(cells - ranges)
    joined = (c for c in cells if continued and len(split_at_commas(c, continued)) <= c.count(","))
    if not first:
        return {cell: listed_labels(cell) for cell in ranges} | dict.fromkeys(joined)
    mark = other_separator(cells, ())
    odd = (
        c
        for c in cells
        if c.rstrip().endswith((")", "]", "}")) or is_error_cell(c) or (mark and mark[0] in c)
    )
    return {cell: _python_list(cell) for cell in (*ranges, *joined, *odd)}


def _python_list(text: str) -> list[str] | None:
    if text.startswith("[") and text.endswith("]") and text.count("[") == 1:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return [as_text(item) for item in ast.literal_eval(text)]
    return None
