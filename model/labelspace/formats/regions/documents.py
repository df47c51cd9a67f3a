"""A document and its annotations, as every region format is read into and written from."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import IO, Any, ClassVar

from labelspace.formats.table import Table, text_table, without_halves

PICTURE, RECORD = "image", "annotations"  # the columns of a table of pictures


@dataclass
class Annotation:
    label: str
    place: list[float]  # left, top, width and height in pixels from 0; or start and end
    fields: dict[str, Any] = field(default_factory=dict)  # whatever else its file says of it
    ignored: bool = False  # a trainer should count it neither for nor against
    problem: str = ""
    line: int = 0  # in its document's `file`, if it has one of its own
    category: dict[str, Any] = field(default_factory=dict)  # COCO's other fields of its class


@dataclass
class Document:
    name: str  # a picture's file, or a text's id
    annotations: list[Annotation] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    size: tuple[float, float] = (0, 0)  # of the picture that the boxes were drawn on, if known
    text: str = ""
    tokens: list[list[str]] = field(default_factory=list)  # each with CoNLL's middle columns
    split: str | None = None
    file: str = ""  # of its annotations, if it has one of its own
    problem: str = ""

    @classmethod
    def parse(cls, record: str) -> "Document":
        stated = json.loads(record)
        return cls(**stated | {"annotations": [Annotation(**a) for a in stated["annotations"]]})


def numbers(cells: Any, count: int | None = None) -> list[float] | None:
    """None unless each is a finite number, and there are so many."""
    try:
        found = [c if type(c) is int else float(str(c).replace(",", ".")) for c in cells]
        return found if all(map(isfinite, found)) and count in (None, len(found)) else None
    except (TypeError, ValueError, OverflowError):
        return None


def picture_table(
    name: str, format: str, documents: Iterable[Document], classes: Sequence[str]
) -> Table:
    """A row for each picture, so that one with no box is stored as well."""
    records = (
        (each.name, json.dumps(each, default=vars, ensure_ascii=False)) for each in documents
    )
    rows = [
        (line, [without_halves(picture), without_halves(record)], len(record))
        for line, (picture, record) in enumerate(records, 1)
    ]
    table = text_table(name, [PICTURE, RECORD], lambda: rows, {"format": format})
    table.label_names = {"label": list(dict.fromkeys(classes))}
    return table


class DocumentWriter(ExitStack, ABC):
    """Fills a folder with a dataset. Its annotations' labels are among `classes`."""

    marks_ignored: ClassVar[str] = ""  # how, if the format can
    loader: ClassVar[str]  # a line of Python that reads it

    def __init__(self, folder: Path, classes: Sequence[str]) -> None:
        super().__init__()
        self.folder, self.classes = folder, {name: at for at, name in enumerate(classes)}
        self.lost: Counter[str] = Counter()  # what the format cannot hold, in the plural
        self.splits: Counter[str] = Counter()  # documents
        self._open: dict[str, IO[str]] = {}

    def add(self, split: str, document: Document, picture: bytes) -> None:
        self.splits[split] += 1
        self.write(split, document, picture)

    @abstractmethod
    def write(self, split: str, document: Document, picture: bytes) -> None: ...

    def finish(self) -> None:
        """After the last document."""

    def path(self, *parts: str) -> Path:
        (path := self.folder.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
        return path

    def append(self, file: str, text: str) -> None:
        if file not in self._open:
            opened = self.path(file).open("w", encoding="utf-8", newline="")
            self._open[file] = self.enter_context(opened)
        self._open[file].write(text)

    def learnt_from(self, document: Document) -> list[Annotation]:
        """For a format with no mark for the others."""
        kept = [each for each in document.annotations if not each.ignored]
        self.lost["regions to ignore"] += len(document.annotations) - len(kept)
        return kept
