"""Write rows as CSV, JSON Lines or Parquet: whole, or not at all."""

import codecs
import json
import math
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from labelspace.errors import InputError
from labelspace.folders import scratch_beside
from labelspace.formats import csv_cells
from labelspace.formats.columns import as_text, is_list, is_number, is_text, python_values
from labelspace.formats.table import Rejected, printable, text_schema

OUTPUT_SUFFIXES = (".csv", ".jsonl", ".parquet")

_CSV_ROWS = 4096  # at once: an Arrow column holds at most 2 GB of text
_ROW_GROUP_BYTES = 8 * 2**20
_ENCODE = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_text).encode
# JSON allows these raw, but many readers split lines at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class _Csv:
    def __init__(self, path: Path, exact: bool) -> None:
        self.escaped = 0
        self._path, self._exact = path, exact
        self._file = path.open("wb")
        self._started, self._ascii = False, True

    def write(self, table: pa.Table) -> None:
        if not table.num_columns:
            return
        if not self._started:
            names = self._cells(pa.array(table.column_names, pa.string()))
            self._file.write(csv_cells.lines([names[at : at + 1] for at in range(len(names))]))
            self._started = True
        for batch in table.to_batches(_CSV_ROWS):
            self._file.write(csv_cells.lines(list(map(self._cells, batch.columns))))

    def _cells(self, column: pa.Array) -> pa.Array:
        if is_number(column.type) or pa.types.is_boolean(column.type):
            return csv_cells.number_cells(column)
        if is_text(column.type):
            if csv_cells.holds_numbers(cells := column.cast(pa.string())):
                return cells
        elif (cells := csv_cells.object_cells(column)) is None:
            values = _json_values(pa.chunked_array([column]))
            texts = [_json(c) if isinstance(c, list | dict) else as_text(c) for c in values]
            cells = pa.array(texts, pa.string())
        if not self._exact:
            self._ascii &= not pc.string_is_ascii(cells).false_count
            cells, escaped = csv_cells.guarded(cells)
            self.escaped += escaped
        return csv_cells.quoted(cells)

    def close(self) -> None:
        self._file.close()

    def finish(self) -> None:
        """Excel reads UTF-8 only after a byte-order mark. Plain ASCII is spared one."""
        if not self._ascii:
            with self._path.open("rb") as plain:
                self._path.unlink()
                with self._path.open("wb") as marked:
                    marked.write(codecs.BOM_UTF8)
                    shutil.copyfileobj(plain, marked)


class _JsonLines:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")

    def write(self, table: pa.Table) -> None:
        names = table.column_names
        for row in zip(*map(_json_values, table.columns), strict=True):
            line = _json(dict(zip(names, row, strict=True)))
            self._file.write((line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n")

    def close(self) -> None:
        self._file.close()


class _Parquet:
    def __init__(self, path: Path, metadata: dict[str, str] | None) -> None:
        self._path, self._metadata = path, metadata
        self._writer: Any = None
        self._pending: list[pa.Table] = []
        self._bytes = 0

    def write(self, table: pa.Table) -> None:
        import pyarrow.parquet as pq

        # What pandas and Hugging Face left there describes other columns.
        table = table.replace_schema_metadata(self._metadata)
        for at, column in enumerate(table.columns):
            if pa.types.is_map(column.type):  # Hugging Face datasets cannot open a map
                cells = [None if cell is None else _json(cell) for cell in _json_values(column)]
                table = table.set_column(at, table.column_names[at], pa.array(cells, pa.string()))
        self._writer = self._writer or pq.ParquetWriter(self._path, table.schema)
        self._pending.append(table.cast(self._writer.schema))
        self._bytes += table.nbytes
        if self._bytes > _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._pending:
            self._writer.write_table(pa.concat_tables(self._pending))
        self._pending, self._bytes = [], 0

    def close(self) -> None:
        if self._writer:
            self._flush()
            self._writer.close()


def _json_values(column: pa.ChunkedArray) -> list[Any]:
    """Python values, with float32 as its shortest decimal: 0.1, not 0.10000000149."""
    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())
    elif is_list(column.type) and column.type.value_type == pa.float32():
        column = column.cast(pa.list_(pa.string())).cast(pa.list_(pa.float64()))
    return python_values(column)


def _json(value: object) -> str:
    try:
        return _ENCODE(value)
    except ValueError:
        return _ENCODE(_finite(value))


def _finite(value: object) -> object:
    """JSON has no NaN or infinity: they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def check_output(path: Path) -> None:
    """Refuse an output that cannot be written, before any work is spent on it."""
    if path.suffix.lower() not in OUTPUT_SUFFIXES:
        raise InputError(f"Cannot write {path.name}. End its name in .csv, .jsonl or .parquet.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")


def rejected_path(output: Path) -> Path:
    return Path(f"{output}.rejected.csv")


class RowWriter:
    """A context manager. `path` and `path.rejected.csv` appear only when its block succeeds."""

    def __init__(
        self, path: str | Path, *, exact: bool = False, metadata: dict[str, str] | None = None
    ) -> None:
        self.path, self._metadata = Path(path), metadata
        check_output(self.path)
        self.rejected_path = rejected_path(self.path)
        self.written = self.rejected = 0
        self.first_rejected: Rejected | None = None
        self._exact, self._started = exact, False
        self._cleanup = ExitStack()
        self._rows: _Csv | _JsonLines | _Parquet
        self._rejects: _Csv | None = None

    @property
    def escaped(self) -> int:
        """Cells that got an apostrophe, as a spreadsheet would have run them."""
        return self._rows.escaped if isinstance(self._rows, _Csv) else 0

    def __enter__(self) -> Self:
        try:
            scratch = self._cleanup.enter_context(scratch_beside(self.path))
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. Choose another folder."
            ) from None
        self._partial, self._partial_rejects = scratch / "rows", scratch / "rejected"
        if (suffix := self.path.suffix.lower()) == ".csv":
            self._rows = _Csv(self._partial, self._exact)
        elif suffix == ".jsonl":
            self._rows = _JsonLines(self._partial)
        else:
            self._rows = _Parquet(self._partial, self._metadata)
        return self

    def write(self, table: pa.Table) -> None:
        self._rows.write(table)
        self.written += table.num_rows
        self._started = True

    def reject(self, rows: Iterable[Rejected]) -> None:
        if not (rows := list(rows)):
            return
        schema = text_schema(["file", "line", "id", "reason", "content"])
        cells = {name: [printable(str(getattr(r, name))) for r in rows] for name in schema.names}
        self._rejects = self._rejects or _Csv(self._partial_rejects, self._exact)
        self._rejects.write(pa.table(cells, schema))
        self.rejected += len(rows)
        self.first_rejected = self.first_rejected or rows[0]

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if not self._started and isinstance(self._rows, _Parquet):
                self._rows.write(pa.table({}))
            for sink in filter(None, (self._rows, self._rejects)):
                sink.close()
                if isinstance(sink, _Csv) and not failure:
                    sink.finish()
            if failure:
                return
            if self._rejects:
                self._partial_rejects.replace(self.rejected_path)
            else:
                self.rejected_path.unlink(missing_ok=True)  # an earlier run's would mislead
            self._partial.replace(self.path)
