"""The one intake: whatever a user names becomes a dataset that streams in batches."""

import copy
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from labelspace.config.project import DatasetSpec
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.batch import Batch
from labelspace.data.census import Census, take_census
from labelspace.data.column_roles import Part
from labelspace.data.labels.cells import UnknownCodeError
from labelspace.data.opening import Source, open_sources
from labelspace.data.rating_columns import raters_mean
from labelspace.data.schemas import conform, shared_schema
from labelspace.errors import InputError, NotFoundError
from labelspace.formats.columns import texts
from labelspace.formats.table import Chunk
from labelspace.modalities import modality_named
from labelspace.modalities.readers import Samples
from labelspace.modalities.sample_files import Listed

__all__ = ["Batch", "Dataset", "open_dataset", "open_spec"]


def open_dataset(
    data: Any,
    options: ReaderOptions | None = None,
    *,
    modality: str | None = None,
    confine: bool = False,
) -> "Dataset":
    """Open a path, `{split: path}`, a list of files, a frame, a table, an array or a list.

    `modality` is detected if it is left out. With `confine`, nothing is read outside the folder
    of each path. A list of `str` is a list of samples; a list of files holds `Path` or `FileSpec`.
    """
    if isinstance(data, Dataset):
        return data
    return Dataset(open_sources(data, options or ReaderOptions(), confine=confine), modality)


def open_spec(
    spec: DatasetSpec, modality: str | None = None, *, confine: bool = False
) -> "Dataset":
    """One of a project's datasets."""
    if spec.path is None:
        raise InputError(f"The dataset {spec.name!r} is a stored one. Give it a `path`.")
    return open_dataset(spec.path, spec.options, modality=modality, confine=confine)


class Dataset:
    """Can be read any number of times. Every row comes out once: accepted, or rejected."""

    def __init__(self, sources: Sequence[Source], modality: str | None = None) -> None:
        self.sources = sources
        trains = any((s.split or table.split) != "test" for s in sources for table in s.tables)
        self.parts = [
            Part(s, table, modality, trains and (s.split or table.split) == "test", roles)
            for s in sources
            for table, roles in zip_longest(s.tables, s.roles)
        ]
        if not any(next(part.table.chunks(1), None) for part in self.parts):
            raise InputError(f"{self.parts[0].table.name} has no rows. Name a dataset with rows.")
        kinds = {part.modality if part.sample else None: part for part in self.parts}
        if len(kinds) > 1 and (modality or None not in kinds):
            held = (
                f"{part.table.name} holds {modality_named(kind).plural if kind else 'no samples'}"
                for kind, part in kinds.items()
            )
            raise InputError(f"{', but '.join(held)}. Name each file's `sample`.")
        if None in kinds:
            for part in self.parts:
                part.sample = []
        self.modality: str | None = modality or (None if None in kinds else next(iter(kinds)))
        self.has_samples = None not in kinds
        self._kind = modality_named(self.modality) if self.modality else None
        self.has_files = bool(self._kind and self._kind.suffixes)  # one for each sample
        self.has_regions = bool(self._kind and self._kind.has_regions)
        self.attributes = list(dict.fromkeys(name for part in self.parts for name in part.labels))
        self.has_weights = any(part.weight for part in self.parts)
        self.schema = shared_schema([part.table.schema for part in self.parts])
        self._files_digest: bytes | None = None
        self._unlisted: list[str] = []
        self._bands: dict[str, tuple[str, Mapping[str, float]]] = {}
        self._counted: list[Census] = []  # on first use, and shared with every aligned copy
        if len(self.parts) > 1:
            self.align_to(self.vector_columns)

    @property
    def vector_columns(self) -> list[str]:
        """The columns that make up a sample, where they are matched by name."""
        columns = [self.parts[0].renamed.get(name, name) for name in self.parts[0].sample]
        return columns if self._kind and self._kind.by_column and len(columns) > 1 else []

    @property
    def ratings(self) -> dict[str, list[str]]:
        """Their names, by attribute."""
        found: dict[str, dict[str, Any]] = {}
        for attribute, own in (each for p in self.parts for each in p.ratings.columns.items()):
            found.setdefault(attribute, {}).update(own)
        return {attribute: list(own) for attribute, own in found.items() if own}

    def scale(self, rating: str) -> tuple[float, float] | None:
        return self.parts[0].options.scales.get(rating)

    def _copy(self) -> "Dataset":
        """One that reads the same tables, and whose columns can be given other roles."""
        dataset = copy.copy(self)
        dataset.parts = list(map(copy.copy, self.parts))
        return dataset

    def rated(self, columns: Mapping[str, Mapping[str, str]]) -> "Dataset":
        """The same rows, with these columns as their ratings."""
        dataset = self._copy()
        for part in dataset.parts:
            part.ratings = part.rating_columns(columns)
        return dataset

    def banded(self, attribute: str, rating: str, bands: Mapping[str, float]) -> "Dataset":
        """The same rows, labelled by one of their ratings. `bands` has each one's lowest value."""
        dataset = copy.copy(self)
        dataset.attributes = [*self.attributes, attribute]
        dataset._bands = self._bands | {attribute: (rating, bands)}
        return dataset

    def aligned(self, columns: Sequence[str], aliases: Mapping[str, str]) -> "Dataset":
        """The same rows, with a sample's columns taken by these names. This one is unchanged."""
        by_column = self._kind and self._kind.by_column
        return self._copy().align_to(columns, aliases) if by_column else self

    def align_to(
        self, columns: Sequence[str], aliases: Mapping[str, str] | None = None
    ) -> "Dataset":
        """As `aligned`, in place: for a fit, while it settles its own datasets' columns."""
        for part in self.parts:
            part.align_to(columns, aliases or {})
        return self

    @property
    def _noun(self) -> str:
        return self._kind.document_modality or self._kind.noun if self._kind else "sample"

    @property
    def _census(self) -> Census:
        if not self._counted:
            written = [attribute for attribute in self.attributes if attribute not in self._bands]
            self._counted.append(take_census(self.parts, written))
        return self._counted[0]

    @property
    def warnings(self) -> list[str]:
        """What a user should know. Remarks on single rows join once those have been read."""
        found = self._census.warnings if self.attributes else []
        tables = [warning for part in self.parts for warning in part.warnings]
        return list(dict.fromkeys([*tables, *found, *self._unlisted]))

    def count(self) -> int:
        """All rows, those that will be rejected included."""
        return self._census.rows

    def label_counts(self) -> dict[str, dict[str, int]]:
        """Each attribute's labels over all splits: as `label_names` lists them, else naturally."""
        bands = {attribute: dict.fromkeys(own, 1) for attribute, (_, own) in self._bands.items()}
        return self._census.counts | bands

    def content_hash(self) -> str:
        """SHA-256 over the files and the images that they list, wherever they lie.

        The reader options are no part of it.
        """
        if self._files_digest is None and self.has_files:
            for _ in self.batches():
                pass
        digest = hashlib.sha256(self._files_digest or b"")
        for part in self.parts:
            for path in part.table.files:
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            for chunk in () if part.table.files else part.table.chunks(4096):
                for column in chunk.table.column_names:
                    digest.update(repr((column, texts(chunk.table, column))).encode())
        return digest.hexdigest()

    def batches(
        self, size: int = 1024, *, on_file: Callable[[Part, str, str], None] | None = None
    ) -> Iterator[Batch]:
        """At most `size` rows at a time, in input order. A batch may hold rejected rows only.

        `on_file` is told each image's cell and path.
        """
        accepted = 0
        digest, listed = hashlib.sha256(), Listed(self._kind.suffixes if self._kind else ())
        for part in self.parts:
            for chunk, samples in _with_samples(part, size):
                if samples and self.has_files:
                    _hash_files(samples, part, digest)
                    for cell, path in samples.files:
                        listed.add(path)
                        if on_file:
                            on_file(part, cell, path)
                yield self._batch(part, chunk, samples, accepted)
                accepted += len(chunk.lines)
        if self.has_files and self._files_digest is None:
            self._files_digest = digest.digest()
            self._note_unlisted(listed)

    def sample(self, name: str, split: str | None = None) -> Any:
        """The image or sound with this entry in `Batch.names`: its file's bytes, or its pixels."""
        parts = self.parts if self.has_files and self.has_samples else []
        for part in sorted(parts, key=lambda p: (p.source.split or p.table.split) != split):
            found = self._kind and self._kind.find(part, name)
            if found is not None:
                return found
        raise NotFoundError(f"The dataset has no {self._noun} {name!r:.200}.")

    def _batch(self, part: Part, chunk: Chunk, samples: Samples | None, first: int) -> Batch:
        problems = (samples.problems if samples else {}) | part.uncalculated(chunk)
        if by_line := chunk.problems:
            problems |= {at: by_line[n] for at, n in enumerate(chunk.lines) if n in by_line}
        if part.id:
            ids = texts(chunk.table, part.id)
        else:
            ids = list(map(str, range(first, first + len(chunk.lines))))
        ratings = {
            attribute: {name: part.ratings.read(chunk, attribute, name, problems) for name in names}
            for attribute, names in self.ratings.items()
        }
        labels = {name: self._labels(part, chunk, name, problems) for name in self.attributes}
        for attribute, (name, bands) in self._bands.items():
            values, names = raters_mean(ratings[attribute][name]), list(bands)
            places = np.digitize(values, list(bands.values())) - 1
            labels[attribute] = [
                (names[at],) * bool(np.isfinite(v)) for at, v in zip(places, values, strict=True)
            ]
        splits, documents = part.splits(chunk, problems), samples.documents if samples else []
        for whole in documents:
            whole.split = part.source.split or whole.document.split or part.table.split
        if samples and documents:
            splits = [region and region.whole.split for region in samples.values]
        return Batch(
            conform(chunk.table, self.schema),
            ids,
            splits,
            samples.values if samples else None,
            (samples and samples.names) or ids,
            labels,
            chunk.rejected,
            part.table.name,
            chunk.lines,
            part.weights(chunk, problems) if self.has_weights else None,
            ratings,
            documents,
        ).without(problems)

    def _labels(
        self, part: Part, chunk: Chunk, attribute: str, problems: dict[int, str]
    ) -> list[tuple[str, ...]]:
        if attribute not in part.labels:
            return [()] * len(chunk.lines)
        usual, columns = self._census.spellings[attribute], part.labels[attribute]
        cells = columns.cells(chunk)
        parsed: dict[Any, tuple[str, ...]] = {}
        for cell in dict.fromkeys(cells):
            try:
                parsed[cell] = tuple(
                    label
                    for vote in columns.votes(cell)
                    for label in dict.fromkeys(usual.get(each, each) for each in vote)
                )
            except UnknownCodeError as error:
                parsed[cell] = ()
                problems |= {at: str(error) for at, other in enumerate(cells) if other == cell}
        return [parsed[cell] for cell in cells]

    def _note_unlisted(self, listed: Listed) -> None:
        if all(part.table.detected["format"] == "folder" for part in self.parts):
            return
        others = listed.others(s.path for s in self.sources if s.path and s.path.is_dir())
        if first := sorted("/".join(Path(path).parts[-2:]) for path in islice(others, 1000)):
            count = len(first) + sum(1 for _ in others)
            self._unlisted = [
                f"No row lists {count:,} of the {self._noun} files: {', '.join(first[:5])}"
                f"{' ...' * (count > 5)}. They are not used."
            ]


def _with_samples(part: Part, size: int) -> Iterator[tuple[Chunk, Samples | None]]:
    """Its chunks, each cut again where its reader gives the samples in several pieces."""
    reader = part.reader()
    for chunk in part.table.chunks(size):
        start, rejected = 0, chunk.rejected
        for samples in reader.read(chunk) if reader else [None]:
            stop = start + len(samples.values if samples else chunk.lines)
            table, lines = chunk.table.slice(start, stop - start), chunk.lines[start:stop]
            yield Chunk(table, lines, rejected, problems=chunk.problems), samples
            start, rejected = stop, []


def _hash_files(samples: Samples, part: Part, digest: Any) -> None:
    """Unless they lie inside their table's own file."""
    if samples.files or samples.documents or not part.table.files:
        for image in [each.content for each in samples.documents] or samples.values:
            digest.update(image if isinstance(image, bytes) else np.asarray(image).tobytes())
