"""Parquet files."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from labelspace.formats.arrow_schemas import DAMAGE, batch_table
from labelspace.formats.base import File, Format, Writer
from labelspace.formats.json_cells import as_json, json_values
from labelspace.formats.table import CHUNK_BYTES, Table
from labelspace.limits import current_limits

_ROW_GROUP_BYTES = 8 * 2**20


def _read(file: File) -> list[Table]:
    import pyarrow.parquet as pq  # slow to import

    with file.damaged_if(*DAMAGE), pq.ParquetFile(file.path) as opened:
        schema, about = opened.schema_arrow, opened.metadata
    unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    current_limits().check_expansion(file.name, file.path.stat().st_size, unpacked)
    most = max(1, CHUNK_BYTES * about.num_rows // max(unpacked, 1))

    def batches(size: int) -> Iterator[pa.RecordBatch]:
        # Buffered and not read ahead: a row group may be the whole file.
        with pq.ParquetFile(file.path, buffer_size=2**18, pre_buffer=False) as opened:
            yield from opened.iter_batches(min(size, most), use_threads=False)

    return [replace(batch_table(file, "parquet", schema, batches), rows=about.num_rows)]


@dataclass
class _Writer(Writer):
    _writer: Any = None
    _pending: list[pa.Table] = field(default_factory=list)
    _bytes: int = 0

    def write(self, table: pa.Table) -> None:
        import pyarrow.parquet as pq

        # What pandas and Hugging Face left there describes other columns.
        table = table.replace_schema_metadata(self.metadata)
        for at, column in enumerate(table.columns):
            if pa.types.is_map(column.type):  # Hugging Face datasets cannot open a map
                cells = [None if cell is None else as_json(cell) for cell in json_values(column)]
                table = table.set_column(at, table.column_names[at], pa.array(cells, pa.string()))
        self._writer = self._writer or pq.ParquetWriter(self.path, table.schema)
        self._pending.append(table.cast(self._writer.schema))
        self._bytes += table.nbytes
        if self._bytes > _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._pending:
            self._writer.write_table(pa.concat_tables(self._pending))
        self._pending, self._bytes = [], 0

    def close(self, *, complete: bool) -> None:
        if not self._writer:
            self.write(pa.table({}))
        self._flush()
        self._writer.close()


def _recognises(file: File) -> bool:
    return file.start.startswith(b"PAR1") and b"\0" in file.start


FORMATS = [Format("parquet", (".parquet",), _read, _recognises, _Writer)]
