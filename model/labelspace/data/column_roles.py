"""One table of a dataset, with the role of each of its columns settled."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labelspace.config.spelling import fold
from labelspace.data.labels.columns import LabelColumns
from labelspace.data.labels.names import load_names
from labelspace.data.opening import Source
from labelspace.data.rating_columns import RatingColumns
from labelspace.data.regions import as_regions
from labelspace.data.stored_roles import Roles
from labelspace.errors import InputError
from labelspace.formats.columns import (
    by_column,
    find_column,
    find_columns,
    is_split,
    listed,
    match_column,
    split_name,
    texts,
)
from labelspace.formats.error_cells import UNCALCULATED, UNCALCULATED_ADVICE
from labelspace.formats.nested_fields import field_paths, with_fields
from labelspace.formats.numbers import read_numbers, table_decimal_mark
from labelspace.formats.table import Chunk, Table
from labelspace.modalities import Modality, modality_named
from labelspace.modalities.column_guessing import holds_file_bytes
from labelspace.modalities.detection import (
    guess_nested_sample,
    guess_sample,
    left_out,
    likely_modality,
)
from labelspace.modalities.readers import Reader
from labelspace.modalities.sample_files import SampleFiles, linked_name, locate_files


@dataclass
class Part:
    source: Source
    table: Table
    modality: str | None
    may_lack_labels: bool = False  # as a test split often does
    stored: Roles | None = None

    def __post_init__(self) -> None:
        options = self.options = self.source.options
        known = self.stored.modality if self.stored and options.sample is None else None
        table = as_regions(self.table, self.modality or known, options)
        self.table = table = with_fields(table, options.named_columns())
        self.labels = self._label_columns()
        usual_id = self.stored.id if self.stored else table.id or self._usual("id")
        self.id = self._find(options.id) if options.id else usual_id
        self.split = self._find(options.split) if options.split else self._split_column()
        self.dialogue = self._find(options.dialogue) if options.dialogue else table.dialogue
        self.weight = self._weight_column()
        self.ratings = self.rating_columns(options.ratings)
        others = self.id, self.split, self.weight, self.dialogue, *self.ratings.every
        self.taken = [*self._labelled, *filter(None, others)]  # columns that are no sample's
        self.renamed = by_column(options.rename, table.schema, table.name)
        self.day_first = options.day_first
        if self.stored and self.day_first is None:
            self.day_first = self.stored.day_first
        self._guessed, self._doubtful, self._sure = False, False, True
        self._decimal: str | None = None
        self.remarks: list[str] = []  # on how its columns match a space's
        self.sample = [column for column in self._sample_columns() if column != self.weight]
        if self.stored and self.sample == self.stored.sample:
            self.modality = self.modality or self.stored.modality
        if self.sample and self.modality is None:
            self.modality = likely_modality(self.table, self.sample, stated=bool(options.sample))
        if self.sample:
            self._kind.check_columns(self)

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
        found, table, options, stored = {}, self.table, self.options, self.stored
        for attribute, wanted in options.labels.items():
            try:
                columns = list(dict.fromkeys(self._find_all(wanted)))
            except InputError:
                if not self.may_lack_labels:
                    raise
                table.warn(f"there is no column {wanted!r}, so its rows are unlabelled.")
                continue
            layout = stored.label_layouts.get(",".join(columns)) if stored else None
            # A lone column beside another attribute's counts is an ordinary one.
            if columns[1:] or len(options.labels) == 1 or options.label_layout != "counts":
                layout = options.label_layout or layout
            if isinstance(names := options.names_for(attribute), str):
                names = load_names(names, table.folder, table.root or self.source.root)
            known = stored.label_cells if stored else {}
            settled = {cell: own for name in columns for cell, own in known.get(name, {}).items()}
            found[attribute] = LabelColumns(table, columns, options, layout, names, settled)
        return found

    def rating_columns(self, stated: Mapping[str, Mapping[str, str | list[str]]]) -> RatingColumns:
        columns: dict[str, dict[str, list[str]]] = {attribute: {} for attribute in stated}
        for attribute, named in stated.items():
            for name, wanted in named.items():
                with suppress(InputError) if self.may_lack_labels else nullcontext():
                    columns[attribute][name] = self._find_all(wanted)
        return RatingColumns(self.table, columns, self.options)

    @property
    def _labelled(self) -> list[str]:
        return [column for each in self.labels.values() for column in each.columns]

    def _usual(self, name: str) -> str | None:
        try:
            return match_column(name, self.table.schema.names)
        except InputError:
            return None

    def _split_column(self) -> str | None:
        stored = self.stored
        column = stored.split if stored else self._usual("split")
        if column is None or column in self._labelled:
            return None
        if stored:
            return column
        recoded = by_column(self.options.recode, self.table.schema, self.table.name)
        chunks = chain([self.table.head], self.table.chunks(4096))
        if column in recoded or any(any(map(is_split, {*texts(c.table, column)})) for c in chunks):
            return column
        self.table.warn(f"the column {column!r} names no train, dev or test, so it is no split.")
        return None

    def _weight_column(self) -> str | None:
        wanted = self.options.weight
        if not wanted or (self.may_lack_labels and not self._usual(wanted)):
            return None
        return self._find(wanted)

    def _sample_columns(self) -> list[str]:
        stated, stored = self.options.sample, self.stored
        if stated is not None:
            return self._find_all(stated)
        taken = self.taken
        if stored and self.modality in (None, stored.modality) and not {*taken} & {*stored.sample}:
            columns, self._sure = stored.sample, stored.sure
        else:
            columns, self._sure = guess_sample(
                self.table, self.modality, taken, labelled=bool(self.labels or self.ratings.every)
            )
            columns = columns or guess_nested_sample(self.table, self.modality)
        self.table = table = with_fields(self.table, columns)
        if not columns and self.modality and not self.labels:
            raise InputError(
                f"{table.name} has no column that looks like {self._kind.plural}. Name one of "
                f"{listed([*table.schema.names, *field_paths(table)], 12)} with `sample`."
            )
        self._guessed = True
        self._doubtful = bool(self.modality) and not self._sure
        return columns

    def roles(self) -> Roles:
        """What a stored copy keeps, so that it need not be detected again."""
        if self.sample and self._kind.by_column:
            with suppress(InputError):  # whoever reads these columns will be asked
                self.reader()
        kept = self.stored.model_dump(include={"splitless", "label_cells"}) if self.stored else {}
        return Roles(
            **kept,
            day_first=self.day_first,
            modality=self.modality if self.sample else None,
            sample=self.sample,
            sure=self._sure,
            id=self.id,
            split=self.split,
            decimal=self._decimal,
            label_layouts={
                ",".join(each.columns): each.layout for each in self.labels.values() if each.layout
            },
        )

    @property
    def warnings(self) -> list[str]:
        left = []
        if self._guessed and self.sample:
            left = left_out(self.table, self.modality, {*self.sample, *self.taken}, sure=self._sure)
        several = self._guessed and len(self.sample) > 1 and not self._kind.by_column
        found = [*self.table.warnings, *self.remarks]
        if not (self._doubtful or left or several):
            return found
        read = f"samples are read from {listed(self.sample)}"
        read = read if self.sample else "only labels are read"
        read += f", and not from {listed(left, 20)}" * bool(left)
        return [f"{self.table.name}: {read}. Choose otherwise with `sample`.", *found]

    def align_to(self, columns: Sequence[str], aliases: Mapping[str, str]) -> None:
        """Read the columns that a space was fitted on, unless others were asked for."""
        if self.modality and (wanted := self._kind.align(self, columns, aliases)) is not None:
            self._decimal = self._decimal if wanted == self.sample else None
            self.sample, self._guessed, self._doubtful = wanted, False, False

    @property
    def _kind(self) -> Modality:
        return modality_named(self.modality or "")

    @cached_property
    def files(self) -> SampleFiles:
        table, source, column, kind = self.table, self.source, self.sample[0], self._kind
        folder = (table.folder or Path.cwd()) / (source.options.images or "").replace("\\", "/")
        root = table.root or source.root
        noun = kind.document_modality or kind.noun
        copies = source.copies and source.copies / linked_name(table.name)
        linked = copies if copies and copies.is_dir() else None
        beside = SampleFiles(noun, kind.suffixes, folder, root, linked)
        inside = column in table.head.pixels or holds_file_bytes(table.schema.field(column).type)
        if source.options.images or inside:
            return beside
        return locate_files(texts(table.head.table, column), beside, Path(table.name).stem)

    def reader(self) -> Reader | None:
        """For one pass over the table."""
        if not self.sample:
            return None
        reader = self._kind.reader(self)
        self._decimal = reader.decimal
        return reader

    @property
    def decimal(self) -> str | None:
        """The mark in the sample's numbers, if it was stated, stored or found already."""
        stored = self.stored
        known = stored.decimal if stored and stored.sample == self.sample else None
        return self.options.decimal or known or self._decimal

    def uncalculated(self, chunk: Chunk) -> dict[int, str]:
        """The rows in which a column that is used holds a formula with no stored value."""
        used = [*self.sample, *self.taken] if self.table.has_formulas else []
        return {
            at: f"column {column!r} holds a formula with no stored value. {UNCALCULATED_ADVICE}"
            for column in used
            for at, cell in enumerate(texts(chunk.table, column))
            if cell == UNCALCULATED
        }

    def splits(self, chunk: Chunk, problems: dict[int, str]) -> list[str | None]:
        """A split that was given with the path wins over a column that was only detected."""
        stated = self.options.split
        fallback = self.source.split or self.table.split
        if self.split is None or (self.source.split and not stated):
            return [fallback] * len(chunk.lines)
        cells, table = texts(chunk.table, self.split), self.table
        recode = by_column(self.options.recode, table.schema, table.name).get(self.split, {})
        meant = dict.fromkeys(self.stored.splitless if self.stored and not stated else ()) | recode
        meant = {fold(cell): split for cell, split in meant.items()}
        splits = {cell: meant.get(fold(cell), cell) or "" for cell in set(cells)}
        for odd in (cell for cell, name in splits.items() if name.strip() and not is_split(name)):
            problem = (
                f"the split {odd!r:.40} is not train, dev or test. Say which it is, as in "
                f"`recode: {{{self.split}: {{{odd:.40}: test}}}}`"
            )
            problems |= {at: problem for at, cell in enumerate(cells) if cell == odd}
        named = {cell: split_name(name) or fallback for cell, name in splits.items()}
        return [named[cell] for cell in cells]

    def weights(self, chunk: Chunk, problems: dict[int, str]) -> NDArray[np.float64]:
        if not self.weight:
            return np.ones(len(chunk.lines))
        weights = read_numbers(chunk.table, self.weight, self._weight_decimal)
        if len(odd := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
            cells = texts(chunk.table, self.weight)
            for at in odd.tolist():
                problems[at] = f"the weight is {cells[at]!r:.40}. Give a number that is 0 or more"
        return weights

    @cached_property
    def _weight_decimal(self) -> str:
        beside = self.sample if self.sample and self._kind.by_column else []
        return self.options.decimal or table_decimal_mark(self.table, [self.weight or "", *beside])
