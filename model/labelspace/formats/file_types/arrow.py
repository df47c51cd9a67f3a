"""Arrow's own files, as Feather and Hugging Face's `save_to_disk` write them."""

from collections.abc import Iterator

import pyarrow as pa

from labelspace.formats.arrow_schemas import batch_chunks, checked_schema, class_names, explained
from labelspace.formats.base import File, Format
from labelspace.formats.table import Chunk, Table

_FILE, _STREAM = b"ARROW1\0\0", b"\xff\xff\xff\xff"


def _read(file: File) -> list[Table]:
    opener = pa.ipc.open_file if file.start.startswith(_FILE) else pa.ipc.open_stream
    with explained(file.name), pa.memory_map(str(file.path)) as mapped:
        original = opener(mapped).schema
    schema = checked_schema(original, file.name)

    def chunks(size: int) -> Iterator[Chunk]:
        with explained(file.name), pa.memory_map(str(file.path)) as mapped:
            batches = opener(mapped)
            if opener is pa.ipc.open_file:
                batches = map(batches.get_batch, range(batches.num_record_batches))
            slices = (b.slice(at, size) for b in batches for at in range(0, len(b), size))
            yield from batch_chunks(slices, schema)

    names = class_names(original)
    return [Table(file.name, schema, chunks, {"format": "arrow"}, typed=True, label_names=names)]


FORMATS = [
    Format("arrow", (".arrow", ".feather"), _read, lambda f: f.start.startswith((_FILE, _STREAM)))
]
