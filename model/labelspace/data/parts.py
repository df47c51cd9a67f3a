"""One table of a dataset, with the role of each of its columns settled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

from labelspace.data.columns import (
    TEXT_NAMES,
    column_key,
    find_column,
    find_columns,
    is_split,
    listed,
    match_column,
    split_name,
    texts,
)
from labelspace.data.error_cells import UNCALCULATED, UNCALCULATED_ADVICE
from labelspace.data.files import ImageFiles, locate_images
from labelspace.data.formats import Source
from labelspace.data.guessing import (
    column_kind,
    guess_nested_sample,
    guess_sample,
    holds_image_bytes,
    left_out,
)
from labelspace.data.label_columns import LabelColumns
from labelspace.data.label_names import load_names
from labelspace.data.labels import LabelParser
from labelspace.data.nested_fields import field_paths, with_fields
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
        options = self.source.options
        self.table = table = with_fields(self.table, options.named_columns())
        self.labels = self._label_columns()
        self.id = self._find(options.id) if options.id else self._id_column()
        self.split = self._find(options.split) if options.split else self._split_column()
        self.dialogue = self._find(options.dialogue) if options.dialogue else table.dialogue
        self._guessed, self._doubtful, self._sure = False, False, True
        self._vectors: VectorReader | None = None
        self.sample = self._sample_columns()
        if self.sample and self.modality is None:
            self.modality = self._likely_modality()
        self._check_modality()
        self.parsers = {attribute: self._parser(attribute) for attribute in self.labels}

    def _find(self, column: str) -> str:
        with self._explained([column]):
            return find_column(column, self.table.schema, self.table.name)

    def _find_all(self, wanted: str | list[str]) -> list[str]:
        with self._explained([wanted] if isinstance(wanted, str) else wanted):
            return find_columns(wanted, self.table.schema, self.table.name)

    @contextmanager
    def _explained(self, columns: list[str]) -> Iterator[None]:
        """Say more of a column that is not found, where there is more to say."""
        try:
            yield
        except InputError as error:
            for column, warning in product(columns, self.table.warnings):
                if f"{column!r} was left out" in warning:
                    raise InputError(f"{warning} Save it as numbers or str, one a row.") from None
            if fields := field_paths(self.table):
                raise InputError(f"{error} Its nested fields are {listed(fields, 20)}.") from None
            raise

    def _label_columns(self) -> dict[str, LabelColumns]:
        found, options, stored = {}, self.source.options, self.table.resolved.roles
        for attribute, wanted in options.labels.items():
            try:
                columns = list(dict.fromkeys(self._find_all(wanted)))
            except InputError:
                if not self.may_lack_labels:
                    raise
                self.table.warn(f"there is no column {wanted!r}, so its rows are unlabelled.")
                continue
            layout = stored.label_layouts.get(",".join(columns)) if stored else None
            # A lone column beside another attribute's counts is an ordinary one.
            if columns[1:] or len(options.labels) == 1 or options.label_layout != "counts":
                layout = options.label_layout or layout
            found[attribute] = LabelColumns(self.table, columns, layout)
        return found

    @property
    def _labelled(self) -> list[str]:
        return [column for each in self.labels.values() for column in each.columns]

    @property
    def _taken(self) -> list[str]:
        """The columns that have another role than the sample's."""
        return [*self._labelled, *filter(None, (self.id, self.split, self.dialogue))]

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
        if column is None or column in self._labelled:
            return None
        if stored:
            return column
        return column if any(map(is_split, texts(self.table.head.table, column))) else None

    def _sample_columns(self) -> list[str]:
        stated, stored = self.source.options.sample, self.table.resolved.roles
        if stated is not None:
            return self._find_all(stated)
        taken = self._taken
        if stored and self.modality in (None, stored.modality) and not {*taken} & {*stored.sample}:
            columns, self._sure = stored.sample, stored.sure
        else:
            columns, self._sure = guess_sample(self.table, self.modality, taken)
            if not (columns or self.table.legacy):
                columns = guess_nested_sample(self.table, self.modality)
        self.table = table = with_fields(self.table, columns)
        if not columns and self.modality and not self.labels:
            raise InputError(
                f"{table.name} has no column that looks like {self.modality}s. Name one of "
                f"{listed([*table.schema.names, *field_paths(table)], 12)} with `sample`."
            )
        self._guessed = True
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
            label_layouts={
                ",".join(each.columns): each.layout for each in self.labels.values() if each.layout
            },
        )

    @property
    def warnings(self) -> list[str]:
        left = []
        if self._guessed and self.sample:
            left = left_out(
                self.table, self.modality, {*self.sample, *self._taken}, sure=self._sure
            )
        several = self._guessed and self.modality == "text" and len(self.sample) > 1
        if not (self._doubtful or left or several):
            return self.table.warnings
        read = (
            f"samples are read from {listed(self.sample)}"
            if self.sample
            else "only labels are read"
        )
        read += f", and not from {listed(left, 20)}" * bool(left)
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
            self.sample, self._vectors = wanted, None
            self._guessed = self._doubtful = False

    def _likely_modality(self) -> Modality:
        kinds = (column_kind(self.table, column) for column in self.sample)
        if len(self.sample) == 1:
            return next(kinds) or ("text" if self.source.options.sample else "vector")
        worded = not self.table.legacy and all(kind == "text" for kind in kinds)
        return "text" if worded else "vector"

    def _check_modality(self) -> None:
        if len(self.sample) > 1 and self.modality == "image":
            raise InputError("`sample` names several columns, but images have one.")
        for column in self.sample if self.modality == "text" or len(self.sample) == 1 else ():
            self._check_column(column)

    def _check_column(self, column: str) -> None:
        table = self.table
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
        table, options, held = self.table, self.source.options, self.labels[attribute]
        names = options.names_for(attribute)
        if isinstance(names, str):
            names = load_names(names, table.folder, table.root or self.source.root)
        own = None if held.layout == "counts" else table.label_names.get(held.columns[0])
        if isinstance(own, list) and isinstance(names, dict):  # renames what the file has named
            names = [names.get(str(code), names.get(name, name)) for code, name in enumerate(own)]
        elif isinstance(own, dict) and isinstance(names, dict):
            names = names | {
                code: names.get(code, names.get(name, name)) for code, name in own.items()
            }
        single = options.label_separator is None and table.detected["format"] == "folder"
        return LabelParser(
            held.where,
            "" if single else options.label_separator,
            table.unlabelled if options.unlabelled is None else options.unlabelled,
            names or own,
            table.legacy,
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
            return TextReader(self.table, self.sample, self.source.options.context, self.dialogue)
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

    def uncalculated(self, chunk: Chunk) -> dict[int, str]:
        """The rows in which a column that is used holds a formula with no stored value."""
        used = [*self.sample, *self._taken] if self.table.uncalculated else []
        return {
            at: f"column {column!r} holds a formula with no stored value. {UNCALCULATED_ADVICE}"
            for column in used
            for at, cell in enumerate(texts(chunk.table, column))
            if cell == UNCALCULATED
        }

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
