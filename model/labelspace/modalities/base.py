"""What a kind of sample must say of itself, to be read, fitted, served and shown."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from labelspace.errors import InputError, SampleError
from labelspace.formats.columns import column_key
from labelspace.formats.table import Table
from labelspace.modalities.inputs import Backbone, Inputs
from labelspace.modalities.readers import Reader
from labelspace.modalities.sources import Batch, Dataset, Part

Given = Sequence[Any] | NDArray[Any]  # samples, as a reader or a caller gives them
CacheUse = Literal["none", "read", "write"]
Embedded = NDArray[np.float32]

_SURVEYED = 2000  # rows of each dataset, of which one in twenty is looked at


@dataclass(frozen=True)
class Prepared:
    values: NDArray[Any]  # a row for every sample; those with a problem hold filler
    problems: dict[int, str]
    truncated: int = 0


Front = Callable[[Given, CacheUse], Prepared]


class Embedder(Protocol):
    """A space's backbone, as a front uses it."""

    folder: Path

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]: ...

    def on_each_core(self) -> list[Callable[..., list[NDArray[Any]]]]:
        """The graph on one thread, once for each core. Empty where that gains nothing."""

    def fetch(
        self, contents: Sequence[bytes], compute: Callable[[list[int]], Embedded], cache: CacheUse
    ) -> Embedded:
        """An embedding for each content. `compute` gets the indices of those that are not kept."""


class Modality(ABC):
    """`reader`, `front` and `example` are needed. The rest have defaults."""

    name: ClassVar[str]  # in a project file
    noun: ClassVar[str]  # for one sample
    plural: ClassVar[str]  # also the key of a request's samples. By default, the noun with an s
    json_type: ClassVar[Any] = Any  # of one sample in a request
    json_schema: ClassVar[dict[str, Any]] = {}  # more about that key, for the API's document
    suffixes: ClassVar[tuple[str, ...]] = ()  # where each sample is a file
    column_names: ClassVar[tuple[str, ...]] = ()  # what its column is usually called
    by_column: ClassVar[bool] = False  # a sample is several columns, which are matched by name
    # A module and a function in it: (model's name, its folder, output folder) to sizes.
    # It is named and not imported, so that serving loads no torch.
    exporter: ClassVar[tuple[str, str] | None] = None
    default_backbone: ClassVar[str | None] = None
    default_options: ClassVar[dict[str, Any]] = {}  # for its exporter
    reads_words: ClassVar[bool] = False  # its backbone takes a prefix, and can be tuned
    has_tokens: ClassVar[bool] = False  # its backbone can be rounded to 8 bits
    has_regions: ClassVar[bool] = False  # a sample is a part of a document
    has_spans: ClassVar[bool] = False  # and that document is a text
    document_modality: ClassVar[str | None] = None  # of that document, which may be given alone

    def __init_subclass__(cls) -> None:
        if "noun" in vars(cls) and "plural" not in vars(cls):
            cls.plural = f"{cls.noun}s"

    # Reading and checking

    def holds(self, table: Table, column: str) -> bool:
        """Whether a column is plainly one of these samples, whatever it is called."""
        return False

    def guess_columns(self, table: Table, free: list[str]) -> list[str]:
        """The sample's columns, where no one column holds it and none was named."""
        return []

    def check_columns(self, part: Part) -> None:  # noqa: B027
        """Refuse sample columns that hold something else."""

    def align(
        self, part: Part, names: Sequence[str], aliases: Mapping[str, str]
    ) -> list[str] | None:
        """The columns to read for a space that was fitted on these, unless they are as they are."""
        return None

    @abstractmethod
    def reader(self, part: Part) -> Reader:
        """For one pass over a table."""

    def find(self, part: Part, name: str) -> Any:  # noqa: B027
        """Where samples are files: the one with this entry in `Batch.names`, or None."""

    def problems(self, samples: Given) -> dict[int, str]:
        """By index, what only decoding finds wrong with samples that a reader gave."""
        return {}

    def compare(self, datasets: Mapping[str, Dataset]) -> list[str]:
        """What a fit would find odd in the samples of these, or different between them."""
        return []

    # The stored preprocessing, and the encoder's front

    def survey(self, datasets: Mapping[str, Dataset], backbone: Backbone | None) -> Inputs:
        """Choose the preprocessing from a project's datasets."""
        return Inputs(modality=self.name, backbone=backbone)

    @abstractmethod
    def front(self, inputs: Inputs, embedder: Embedder) -> Front:
        """Samples to the encoder's input: (samples, numbers), or pixels."""

    def backbone_to_try(self, datasets: Mapping[str, Dataset]) -> tuple[str, dict[str, Any]] | None:
        """One that may do better than none, where none was named, and its exporter's options."""
        return None

    def files(self, inputs: Inputs) -> set[str]:
        """What the front needs in a space's folder, besides the backbone's graph."""
        return set()

    def gives_pixels(self, inputs: Inputs) -> bool:
        """If so, a network learns the features, and the space can draw pictures."""
        return False

    # How a sample travels

    @abstractmethod
    def example(self, inputs: Inputs) -> Any:
        """Any sound sample, with which a server loads the graphs."""

    def as_batch(self, samples: Any, inputs: Inputs) -> Given:
        """One sample given alone is a batch of one; a frame or a column is its rows."""
        if isinstance(samples, list | tuple):
            return samples
        if isinstance(samples, str | bytes | Mapping) or not hasattr(samples, "__iter__"):
            return [samples]
        array = samples.to_numpy() if hasattr(samples, "to_numpy") else samples
        return array if is_numeric(array) else list(array)

    def from_json(self, samples: list[Any]) -> list[Any]:
        return samples

    def from_body(self, body: bytes, media_type: str) -> Any | None:
        """The one sample that a request's whole body is, if it can be."""
        return body if self.suffixes else None

    def from_file(self, path: Path) -> Any:
        """The one sample that a file is."""
        return path

    def to_json(self, sample: Any) -> Any:
        """One sample as a request has it."""
        return sample

    def to_request(self, samples: Given) -> list[Any]:
        found = []
        for index, sample in enumerate(samples):
            try:
                found.append(self.to_json(sample))
            except (OSError, InputError) as error:
                raise SampleError(index, str(error)) from None
        return found

    def as_file(self, sample: Any) -> tuple[bytes, str]:
        """Where samples are files: one's content, and the ending for its name."""
        raise InputError(f"A {self.noun} is no file.")

    def is_quick(self, samples: Given) -> bool:
        """Whether these take less to prepare than to hand to a thread."""
        return not self.suffixes

    # How it is shown

    def describe(self, inputs: Inputs) -> list[str]:
        """Sentences on what a fit chose, which the user did not state."""
        return []

    def merged_column(self, batch: Batch) -> pa.Array:
        """The `sample` column of a merge."""
        return pa.array(batch.names, pa.string())

    def leading_columns(self, table: pa.Table) -> dict[str, Any]:
        """Those of the dataset's own that follow it in every merge."""
        return {}

    def training_columns(self, batch: Batch, inputs: Inputs) -> dict[str, pa.Array]:
        """What a dataset to train on adds to that."""
        return {}

    def preview(self, sample: Any) -> tuple[bytes, str]:
        """A small file that a browser can show or play, and its media type."""
        raise InputError(f"A {self.noun} has no file. Read its row instead.")


def is_numeric(array: object) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind in "fiub"


def from_base64(text: str, index: int) -> bytes:
    if text.startswith("data:"):
        text = text.partition(",")[2]
    try:
        return base64.urlsafe_b64decode(text + "==")  # either alphabet, padded or not
    except ValueError:
        raise SampleError(index, "it is not base64. Encode the file's bytes") from None


def part_columns(part: Part, columns: Sequence[str]) -> dict[str, str]:
    """Each of these by the key under which it is matched with other datasets' columns."""
    last = sorted(columns, key=part.renamed.__contains__)  # a stated name beats a chance one
    return {column_key(part.renamed.get(column, column)): column for column in last}


def some_samples(name: str, dataset: Dataset) -> list[Any]:
    """Up to a hundred, and at least one."""
    every = (sample for batch in dataset.batches(256) for sample in batch.samples)
    found = list(islice(every, 0, _SURVEYED, _SURVEYED // 100))
    if len(found) < 10:
        found = [sample for batch in dataset.batches(256) for sample in batch.samples]
    if not found:
        reasons = (row for batch in dataset.batches() for row in batch.rejected)
        raise InputError(f"No row of {name!r} can be read. The first: {next(reasons)}")
    return found
