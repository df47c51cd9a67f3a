"""One table of a dataset, with the role of each of its columns settled."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from labelspace.data.columns import (
    TEXT_NAMES,
    as_text,
    column_key,
    find_column,
    find_columns,
    is_split,
    match_column,
    split_name,
    texts,
    values,
)
from labelspace.data.files import ImageFiles, locate_images
from labelspace.data.formats import Source
from labelspace.data.guessing import column_kind, guess_sample, holds_image_bytes
from labelspace.data.label_names import load_names
from labelspace.data.labels import LabelParser
from labelspace.data.resolved import Roles
from labelspace.data.samples import ImageReader, TextReader, VectorReader
from labelspace.data.source import Modality
from labelspace.data.table import Chunk, Table
from labelspace.errors import InputError


@dataclass
class Part:
    source: Source
    table: Table
    modality: Modality | None
    may_lack_labels: bool = False  # as a test split often does

    def __post_init__(self) -> None:
        table, options = self.table, self.source.options
        self.labels = self._label_columns()
        self._indicators = {name for name, c in self.labels.items() if _is_indicator(table, c)}
        self.id = self._find(options.id) if options.id else self._id_column()
        self.split = self._find(options.split) if options.split else self._split_column()
        self.dialogue = self._find(options.dialogue) if options.dialogue else table.dialogue
        self._doubtful, self._sure = False, True
        self._vectors: VectorReader | None = None
        self.sample = self._sample_columns()
        if self.sample and self.modality is None:
            kind = column_kind(table, self.sample[0]) if len(self.sample) == 1 else "vector"
            self.modality = kind or ("text" if options.sample else "vector")
        self._check_modality()
        self.parsers = {attribute: self._parser(attribute) for attribute in self.labels}

    def _find(self, column: str) -> str:
        try:
            return find_column(column, self.table.schema, self.table.name)
        except InputError:
            for warning in self.table.warnings:
                if f"{column!r} was left out" in warning:
                    raise InputError(f"{warning} Save it as numbers or str, one a row.") from None
            raise

    def _label_columns(self) -> dict[str, str]:
        found = {}
        for attribute, column in self.source.options.labels.items():
            try:
                found[attribute] = self._find(column)
            except InputError:
                if not self.may_lack_labels:
                    raise
                self.table.warn(f"there is no column {column!r}, so its rows are unlabelled.")
        return found

    def _usual(self, name: str) -> str | None:
        try:
            return match_column(name, self.table.schema.names)
        except InputError:
            return None

    def _id_column(self) -> str | None:
        stored = self.table.resolved.roles
        return stored.id if stored else self.table.id or self._usual("id")

    def _split_column(self) -> str | None:
        stored = self.table.resolved.roles
        column = stored.split if stored else self._usual("split")
        if column is None or column in self.labels.values():
            return None
        if stored:
            return column
        return column if any(map(is_split, texts(self.table.head.table, column))) else None

    def _sample_columns(self) -> list[str]:
        table, stated = self.table, self.source.options.sample
        if stated is not None:
            return find_columns(stated, table.schema, table.name)
        taken = [*self.labels.values(), *filter(None, (self.id, self.split, self.dialogue))]
        stored = table.resolved.roles
        if stored and self.modality in (None, stored.modality) and not {*taken} & {*stored.sample}:
            columns, self._sure = stored.sample, stored.sure
        else:
            columns, self._sure = guess_sample(table, self.modality, taken)
        if not columns and self.modality and not self.labels:
            raise InputError(
                f"{table.name} has no column that looks like {self.modality}s. Name one of "
                f"{', '.join(map(repr, table.schema.names[:12]))} with `sample`."
            )
        self._doubtful = bool(self.modality) and not self._sure
        return columns

    def roles(self) -> Roles:
        """What a stored copy keeps, so that it need not be detected again."""
        decimal = None
        if self.modality == "vector" and self.sample:
            with suppress(InputError):  # whoever reads these columns will be asked
                decimal = self._vector_reader().decimal
        return Roles(
            modality=self.modality if self.sample else None,
            sample=self.sample,
            sure=self._sure,
            id=self.id,
            split=self.split,
            decimal=decimal,
        )

    @property
    def warnings(self) -> list[str]:
        if not self._doubtful:
            return self.table.warnings
        shown = ", ".join(map(repr, self.sample[:6])) + " ..." * (len(self.sample) > 6)
        read = f"samples are read from {shown}" if self.sample else "only labels are read"
        return [f"{self.table.name}: {read}. Choose otherwise with `sample`.", *self.table.warnings]

    def align_to(self, columns: Sequence[str]) -> None:
        """Read these columns of numbers, in this order, unless others were asked for."""
        stated = self.source.options.sample is not None
        own = {
            column_key(name): name for name in (self.sample if stated else self.table.schema.names)
        }
        wanted = [own.get(column_key(name), "") for name in columns]
        complete = all(wanted) and len(set(wanted)) == len(wanted) > 0
        if complete and self.sample and not (stated and len(wanted) < len(self.sample)):
            self.sample, self._doubtful, self._vectors = wanted, False, None

    def _check_modality(self) -> None:
        table = self.table
        if len(self.sample) > 1 and self.modality != "vector":
            raise InputError(f"`sample` names several columns, but {self.modality}s have one.")
        if len(self.sample) != 1:
            return
        column = self.sample[0]
        kind = column_kind(table, column)
        whole = table.schema.get_field_index(column) >= 0
        clash = kind in ("image", "vector") and kind != self.modality
        if self.modality == "text" and column_key(column) in TEXT_NAMES and column != table.sample:
            clash = False  # texts may well end in ".png"
        if clash or (self.modality == "image" and not whole):
            raise InputError(
                f"{table.name}: the column {column!r} holds {kind or 'number'}s, not "
                f"{self.modality}s. Check `sample`, and the modality of the project or space."
            )

    def _parser(self, attribute: str) -> LabelParser:
        table, options, column = self.table, self.source.options, self.labels[attribute]
        names = options.names_for(attribute)
        if isinstance(names, str):
            names = load_names(names, table.folder, table.root or self.source.root)
        own = table.label_names.get(column)
        if isinstance(own, list) and isinstance(names, dict):  # renames what the file has named
            names = [names.get(str(code), names.get(name, name)) for code, name in enumerate(own)]
        elif isinstance(own, dict) and isinstance(names, dict):
            names = names | {
                code: names.get(code, names.get(name, name)) for code, name in own.items()
            }
        single = options.label_separator is None and table.detected["format"] == "folder"
        return LabelParser(
            f"{table.name}, column {column!r}",
            "" if single else options.label_separator,
            table.unlabelled if options.unlabelled is None else options.unlabelled,
            names or own,
        )

    @cached_property
    def image_files(self) -> ImageFiles:
        table, source, column = self.table, self.source, self.sample[0]
        folder = (table.folder or Path.cwd()) / (source.options.images or "").replace("\\", "/")
        kind = table.schema.field(column).type
        if source.options.images or column in table.head.pixels or holds_image_bytes(kind):
            return ImageFiles(folder, table.root or source.root, source.linked(table))
        cells, stem = texts(table.head.table, column), Path(table.name).stem
        return locate_images(cells, folder, stem, table.root or source.root, source.linked(table))

    def reader(self) -> TextReader | ImageReader | VectorReader | None:
        """For one pass over the table."""
        if not self.sample:
            return None
        if self.modality == "text":
            return TextReader(
                self.table, self.sample[0], self.source.options.context, self.dialogue
            )
        if self.modality == "image":
            return ImageReader(self.sample[0], self.image_files)
        return self._vector_reader()

    def _vector_reader(self) -> VectorReader:
        if self._vectors is None:
            stored = self.table.resolved.roles
            known = stored.decimal if stored and stored.sample == self.sample else None
            decimal = self.source.options.decimal or known
            self._vectors = VectorReader(self.table, self.sample, decimal)
        return self._vectors

    def label_cells(self, chunk: Chunk, attribute: str) -> list[Any]:
        """Each cell in a form that can be a key."""
        if attribute not in self.labels:
            return [None] * len(chunk.lines)
        cells = values(chunk.table, self.labels[attribute])
        if attribute in self._indicators:
            return [tuple(at for at, on in enumerate(cell or ()) if on) for cell in cells]
        if set(map(type, cells)) <= {str, int, type(None)}:
            return cells
        return [
            tuple(map(as_text, cell)) if isinstance(cell, list) else as_text(cell) for cell in cells
        ]

    def splits(self, chunk: Chunk, problems: dict[int, str]) -> list[str | None]:
        """A split that was given with the path wins over a column that was only detected."""
        stated = self.source.options.split
        fallback = self.source.split or self.table.split
        if self.split is None or (self.source.split and not stated):
            return [fallback] * len(chunk.lines)
        cells = texts(chunk.table, self.split)
        splits = {cell: split_name(cell) or fallback for cell in set(cells)}
        for odd in sorted(cell for cell in splits if cell.strip() and not is_split(cell)):
            problem = f"the split {odd!r:.40} is not train, dev or test"
            if stated:
                problems |= {at: problem for at, cell in enumerate(cells) if cell == odd}
            else:
                self.table.warn(f"{problem}; its rows count as having no split.")
        return [splits[cell] for cell in cells]


def _is_indicator(table: Table, column: str) -> bool:
    """Whether labels are one-hot or multi-hot: [0, 0, 1] is then the label 2."""
    cells = [cell for cell in values(table.head.table, column) if cell is not None]
    if not all(isinstance(cell, list) and all(on in (0, 1) for on in cell) for cell in cells):
        return False
    alike = len(set(map(len, cells))) == 1 and len(cells[0]) > 1
    if found := alike and any(cell != [0, 1] for cell in cells):
        table.warn(f"{column!r} holds rows of 0 and 1. Each position with a 1 is read as a label.")
    return found
