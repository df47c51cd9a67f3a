"""What modalities share whose samples are files."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from labelspace.errors import InputError
from labelspace.formats.columns import is_text, texts, values
from labelspace.formats.table import CHUNK_BYTES, Chunk, Table
from labelspace.limits import current_limits
from labelspace.modalities.base import (
    CacheUse,
    Embedded,
    Embedder,
    Front,
    Given,
    Modality,
    Prepared,
)
from labelspace.modalities.column_guessing import holds_file_bytes
from labelspace.modalities.detection import check_column
from labelspace.modalities.inputs import Inputs
from labelspace.modalities.readers import Reader, Samples
from labelspace.modalities.sample_files import SampleFiles
from labelspace.modalities.sources import Part

_JPEG = b"\xff\xd8"  # which has nothing transparent


class FileModality(Modality):
    """Read from class folders, from a column of paths, or from a column of files' bytes."""

    json_type = str

    def check_columns(self, part: Part) -> None:
        if len(part.sample) > 1:
            raise InputError(f"`sample` names several columns, but {self.noun}s have one.")
        check_column(part.table, part.sample[0], self.name)

    def reader(self, part: Part) -> Reader:
        return FileReader(part.sample[0], part.files)

    def find(self, part: Part, name: str) -> Any:
        return FileReader(part.sample[0], part.files).find(part.table, name)


def cached_by_file(front: Front, inputs: Inputs, embedder: Embedder) -> Front:
    """The same, but a file whose embedding is kept is not even decoded. `front` keeps them by
    their decoded content too, which outlasts a new fit's other choice of background."""
    opaque = inputs.image and inputs.image.model_dump(exclude={"background"})

    def key(file: bytes) -> bytes:
        how = opaque if file.startswith(_JPEG) else inputs.image
        return hashlib.sha256(file).digest() + repr(how).encode()

    def prepare(samples: Given, cache: CacheUse) -> Prepared:
        if cache == "none" or not all(isinstance(each, bytes) for each in samples):
            return front(samples, cache)
        keys, reasons = list(map(key, samples)), {}

        def compute(indices: list[int]) -> Embedded:
            found = front([samples[at] for at in indices], cache)
            reasons.update({keys[indices[at]]: reason for at, reason in found.problems.items()})
            found.values[list(found.problems)] = np.nan
            return found.values

        values = np.nan_to_num(embedder.fetch(keys, compute, cache))
        return Prepared(values, {at: reasons[own] for at, own in enumerate(keys) if own in reasons})

    return prepare


class FileReader(Reader):
    """Gives each sample as its file's bytes, or as the pixels that an array holds."""

    def __init__(self, column: str, files: SampleFiles) -> None:
        self._column, self._files = column, files

    def find(self, table: Table, name: str) -> Any:
        """A file is opened directly. A sample inside the table costs a pass up to its row."""
        column = self._column
        if column not in table.head.pixels and is_text(table.schema.field(column).type):
            try:
                found = self._files.read(name, current_limits())[1]
            except InputError:
                return None
            return (
                found
                if self._files.is_sample(name + self._files.suffix) or self._files.linked
                else None
            )
        for chunk in table.chunks(1024):
            if column not in chunk.pixels or name in texts(chunk.table, column):
                for samples in self.read(chunk):
                    if samples.names and name in samples.names:
                        return samples.values[samples.names.index(name)]
        return None

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        if fetch := chunk.pixels.get(self._column):
            yield Samples(fetch(), texts(chunk.table, self._column), {})
            return
        embedded = holds_file_bytes(chunk.table.schema.field(self._column).type)
        cells = (values if embedded else texts)(chunk.table, self._column)
        limits = current_limits()
        names: list[str] = []
        some, weight = Samples([], names, {}), 0
        for line, cell in zip(chunk.lines, cells, strict=True):
            if weight > 4 * CHUNK_BYTES:  # photographs: a whole chunk of them would fill memory
                yield some
                names = []
                some, weight = Samples([], names, {}), 0
            name, data = cell, None
            if isinstance(cell, dict):
                name, data = cell.get("path"), cell.get("bytes")
            elif embedded:
                name, data = None, cell
            if not isinstance(data, bytes):
                try:
                    path, data = self._files.read(str(name or ""), limits)
                    some.files.append((str(name), path))
                except InputError as error:
                    some.problems[len(names)], data = str(error), b""
            names.append(str(name or f"{self._column}[{line - 1}]"))
            some.values.append(data)
            weight += len(data)
        yield some
