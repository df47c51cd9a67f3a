"""What modalities share whose samples are files."""

import base64
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelspace.errors import InputError
from labelspace.formats.columns import is_text, texts, values
from labelspace.formats.table import CHUNK_BYTES, Chunk
from labelspace.limits import current_limits
from labelspace.modalities.base import (
    CacheUse,
    Embedded,
    Embedder,
    Given,
    Modality,
    Prepared,
    from_base64,
)
from labelspace.modalities.column_guessing import holds_file_bytes
from labelspace.modalities.detection import check_column
from labelspace.modalities.inputs import Inputs
from labelspace.modalities.readers import Reader, Samples
from labelspace.modalities.sample_files import SampleFiles, has_suffix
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
        """A file is opened directly. A sample inside the table costs a pass up to its row."""
        table, column, files = part.table, part.sample[0], part.files
        if column not in table.head.pixels and is_text(table.schema.field(column).type):
            with suppress(InputError):
                if files.linked or has_suffix(name + files.suffix, self.suffixes):
                    return files.read(name, current_limits())[1]
            return None
        for chunk in table.chunks(1024):
            if column not in chunk.pixels or name in texts(chunk.table, column):
                for samples in self.reader(part).read(chunk):
                    if name in samples.names:
                        return samples.values[samples.names.index(name)]
        return None

    def from_json(self, samples: list[Any]) -> list[Any]:
        return [from_base64(text, index) for index, text in enumerate(samples)]

    def to_json(self, sample: Any) -> str:
        content = Path(sample).read_bytes() if isinstance(sample, str | Path) else sample
        return base64.b64encode(self.as_file(content)[0]).decode()


class FileReader(Reader):
    """Gives each sample as its file's bytes, or as the pixels that an array holds."""

    def __init__(self, column: str, files: SampleFiles) -> None:
        self._column, self._files = column, files

    def read(self, chunk: Chunk) -> Iterator[Samples]:
        if fetch := chunk.pixels.get(self._column):
            yield Samples(fetch(), texts(chunk.table, self._column))
            return
        embedded = holds_file_bytes(chunk.table.schema.field(self._column).type)
        cells = (values if embedded else texts)(chunk.table, self._column)
        limits, some, weight = current_limits(), Samples(), 0
        for line, cell in zip(chunk.lines, cells, strict=True):
            if weight > 4 * CHUNK_BYTES:  # photographs: a whole chunk of them would fill memory
                yield some
                some, weight = Samples(), 0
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
                    some.problems[len(some.names)], data = str(error), b""
            some.names.append(str(name or f"{self._column}[{line - 1}]"))
            some.values.append(data)
            weight += len(data)
        yield some


class FileFront(ABC):
    """Files to a backbone's embeddings.

    Each is cached twice: by its file, which then need not even be decoded, and by its decoded
    content, which outlasts a new fit's other choice of background.
    """

    def __init__(self, inputs: Inputs, embedder: Embedder) -> None:
        assert inputs.backbone
        self.image, self.backbone, self.embedder = inputs.image, inputs.backbone, embedder
        self._opaque = inputs.image and inputs.image.model_dump(exclude={"background"})

    @abstractmethod
    def decode(self, samples: Given, problems: dict[int, str]) -> Iterator[dict[int, NDArray[Any]]]:
        """A few samples at a time, by index. Why one cannot be read goes to `problems`."""

    @abstractmethod
    def embed(self, decoded: list[NDArray[Any]]) -> Embedded: ...

    def __call__(self, samples: Given, cache: CacheUse) -> Prepared:
        if cache == "none" or not all(isinstance(each, bytes) for each in samples):
            return self._by_content(samples, cache)
        keys, reasons = list(map(self._key, samples)), {}

        def compute(indices: list[int]) -> Embedded:
            found = self._by_content([samples[at] for at in indices], cache)
            reasons.update({keys[indices[at]]: reason for at, reason in found.problems.items()})
            found.values[list(found.problems)] = np.nan
            return found.values

        values = np.nan_to_num(self.embedder.fetch(keys, compute, cache))
        return Prepared(values, {at: reasons[own] for at, own in enumerate(keys) if own in reasons})

    def _key(self, file: bytes) -> bytes:
        how = self._opaque if file.startswith(_JPEG) else self.image
        return hashlib.sha256(file).digest() + repr(how).encode()

    def _by_content(self, samples: Given, cache: CacheUse) -> Prepared:
        found = Prepared(np.zeros((len(samples), self.backbone.width), np.float32), {})
        for group in self.decode(samples, found.problems):
            decoded = list(group.values())

            def compute(indices: list[int], decoded: list[NDArray[Any]] = decoded) -> Embedded:
                return self.embed([decoded[at] for at in indices])

            contents = [each.tobytes() for each in decoded]
            found.values[list(group)] = self.embedder.fetch(contents, compute, cache)
        return found
