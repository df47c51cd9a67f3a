"""A source's tables as they were parsed, so that no later change to a reader can touch them."""

import json
import shutil
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from functools import partial
from pathlib import Path

import pyarrow as pa

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.opening import Source
from labelspace.data.stored_roles import Roles
from labelspace.formats.base import File
from labelspace.formats.registry import format_of
from labelspace.formats.table import Chunk, Rejected, Table

ROWS = "rows"  # the folder, which lies beside the source's `files`
_INDEX = "tables.json"
_PATHS = "files", "folder", "root"
_FACTS = [each.name for each in fields(Table) if each.name not in ("schema", "chunks", *_PATHS)]
# After a table's own columns. A rejected row has its reason as JSON, and no cells.
_NOTES = [("line", pa.int64()), ("problem", pa.string()), ("rejected", pa.string())]
_AT_ONCE = 4096  # rows


def write_rows(source: Source, roles: Sequence[Roles], target: Path) -> None:
    """Fill the empty folder that is to be `ROWS`. A typed file is its own parsed rows."""

    def place(path: Path | None) -> str | None:
        if path is None or source.path is None:
            return None
        for number, folder in enumerate(source.unpacked):
            if path.is_relative_to(folder):
                if not (copy := target / f"unpacked-{number}").exists():
                    shutil.copytree(folder, copy)
                return Path(ROWS, copy.name, path.relative_to(folder)).as_posix()
        own = source.path if source.path.is_dir() else source.path.parent
        return Path("files", path.relative_to(own) if path.is_relative_to(own) else "").as_posix()

    records = []
    for number, (table, own) in enumerate(zip(source.tables, roles, strict=True)):
        rows = table.rows if table.typed else _write(table, target / f"{number}.arrow")
        records.append(
            {
                "facts": {name: getattr(table, name) for name in _FACTS} | {"rows": rows},
                "files": list(map(place, table.files)),
                "folder": place(table.folder),
                "root": place(table.root),
                "roles": own.model_dump(),
            }
        )
    (target / _INDEX).write_text(json.dumps(records), encoding="utf-8")


def read_rows(source: Source, place: Path) -> Source:
    """Fill in the tables of a source whose `files` and `ROWS` lie in `place`."""
    typed: dict[Path, Iterator[Table]] = {}
    for number, record in enumerate(json.loads((place / ROWS / _INDEX).read_bytes())):
        files, facts = [place / file for file in record["files"]], record["facts"]
        if facts["typed"]:
            if files[0] not in typed:
                file = File(files[0], facts["name"], ReaderOptions())
                typed[files[0]] = iter(format_of(file).read(file))
            held = next(typed[files[0]])
            schema, chunks = held.schema, held.chunks
        else:
            with pa.ipc.open_stream(str(path := place / ROWS / f"{number}.arrow")) as stream:
                schema = pa.schema(list(stream.schema)[: -len(_NOTES)])
            chunks = partial(_chunks, path)
        folder, root = (record[name] and place / record[name] for name in _PATHS[1:])
        source.tables.append(
            Table(schema=schema, chunks=chunks, files=files, folder=folder, root=root, **facts)
        )
        source.roles.append(Roles(**record["roles"]))
    source.unpacked = sorted((place / ROWS).glob("unpacked-*"))
    return source


def _write(table: Table, path: Path) -> int:
    schema, count = pa.schema([*table.schema, *_NOTES]), 0
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(str(path), schema, options=options) as stream:
        for chunk in table.chunks(_AT_ONCE):
            cells, lines = chunk.table, chunk.lines
            rows: Sequence[int | None] = range(len(lines))
            rejected: list[str | None] = [None] * len(lines)
            if chunk.rejected:
                rows, lines = list(rows), list(lines)
                for row in chunk.rejected:  # each in its place among the others
                    lines.insert(at := bisect(lines, row.line), row.line)
                    rows.insert(at, None)
                    rejected.insert(at, json.dumps(astuple(row)))
                cells = cells.take(pa.array(rows, pa.int64()))
            notes = list(lines), list(map(chunk.problems.get, lines)), rejected
            arrays = [pa.array(each, kind) for each, (_, kind) in zip(notes, _NOTES, strict=True)]
            whole = pa.Table.from_arrays([*cells.columns, *arrays], schema=schema)
            stream.write_table(whole.combine_chunks())
            count += len(chunk)
    return count


def _chunks(path: Path, size: int) -> Iterator[Chunk]:
    with pa.ipc.open_stream(str(path)) as stream:
        width = len(stream.schema) - len(_NOTES)
        for batch in stream:
            for start in range(0, len(batch), size):
                rows = pa.Table.from_batches([batch.slice(start, size)])
                notes = rows.column(width + 2)
                rejected = [Rejected(*json.loads(row)) for row in notes.drop_null().to_pylist()]
                rows = rows.filter(notes.is_null()) if rejected else rows
                lines, reasons = (rows.column(width + at).to_pylist() for at in (0, 1))
                problems = {line: why for line, why in zip(lines, reasons, strict=True) if why}
                yield Chunk(rows.select(range(width)), lines, rejected, problems=problems)
