"""Arrow's own files, as Feather and Hugging Face's `save_to_disk` write them."""

from collections.abc import Iterator

import pyarrow as pa

from labelspace.formats.arrow_schemas import DAMAGE, batch_table
from labelspace.formats.base import File, Format
from labelspace.formats.table import Table

_FILE, _STREAM = b"ARROW1\0\0", b"\xff\xff\xff\xff"


def _read(file: File) -> list[Table]:
    opener = pa.ipc.open_file if file.start.startswith(_FILE) else pa.ipc.open_stream
    with file.damaged_if(*DAMAGE), pa.memory_map(str(file.path)) as mapped:
        schema = opener(mapped).schema

    def batches(size: int) -> Iterator[pa.RecordBatch]:
        with pa.memory_map(str(file.path)) as mapped:
            stored = opener(mapped)
            if opener is pa.ipc.open_file:
                stored = map(stored.get_batch, range(stored.num_record_batches))
            yield from (each.slice(at, size) for each in stored for at in range(0, len(each), size))

    return [batch_table(file, "arrow", schema, batches)]


FORMATS = [
    Format("arrow", (".arrow", ".feather"), _read, lambda f: f.start.startswith((_FILE, _STREAM)))
]
