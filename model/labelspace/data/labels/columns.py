"""The columns that hold one attribute's labels: one, one for each label, or one for each voter."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from labelspace.config.reader_options import LabelLayout, ReaderOptions
from labelspace.config.spelling import fold
from labelspace.data.labels.cells import LabelParser, UnknownCodeError
from labelspace.data.labels.lists import NestedLabelsError, listed_labels
from labelspace.errors import InputError
from labelspace.formats.columns import as_text, listed, texts, values
from labelspace.formats.error_cells import is_error_cell
from labelspace.formats.grid import is_total
from labelspace.formats.table import HEAD_ROWS, Chunk, Table, by_code

_MOST_VOTES = 1000  # for one label in one row
_TICKS = {
    **dict.fromkeys(("", "-", "0", "false", "no", "n", "f", "falsch", "faux", "falso"), 0),
    **dict.fromkeys(("1", "true", "yes", "y", "t", "x", "\u2713", "wahr", "vrai", "verdadero"), 1),
}
_VOTER = re.compile(
    r"(?i)(?<![a-z])(annotator|annotation|ann|rater|coder|judge|worker|labell?er|reviewer|reader"
    r"|expert|voter?)(?![a-z]{2})"
)
_FLAG = re.compile(r"(?i)(?<![a-z])(unclear|unsure|flag(ged)?|skip(ped)?|invalid)(?![a-z])")


def is_voter_name(column: str) -> bool:
    """Such as `rater_2`, `annotatorB` or `vote 3`."""
    return _VOTER.search(column) is not None


def tick(cell: str) -> int | None:
    """1 or 0 for any way to write yes or no, else None."""
    return _TICKS.get(_key(cell))


def _key(cell: str) -> str:
    """A whole number has one key however it is written, as `1,0` or NumPy's `1.000e+00`."""
    key = fold(cell)
    written = re.fullmatch(r"\d{1,9}([.,]\d+)?e[-+]?\d\d?|\d{1,9},0{1,2}", key)
    return as_text(float(key.replace(",", "."))) if written else key


def are_ticks(cells: Iterable[str]) -> bool:
    """Whether all are one word for yes or one for no: `x` beside `y` are two labels."""
    keys = {_key(cell) for cell in cells if not is_error_cell(cell)} - {"", "-"}
    meanings = {_TICKS.get(key) for key in keys}
    return None not in meanings and len(meanings) == len(keys)


def shared_prefix(columns: Sequence[str]) -> str:
    """The `mood_` of `mood_joy` and `mood_fear`, as one-hot encoders name their columns."""
    starts = [columns[0][: mark.end()] for mark in re.finditer("[_.:=/]", columns[0])]
    shared = [s for s in starts if all(name[:-1].startswith(s) for name in columns)]
    return shared[-1] if shared and len(columns) > 1 else ""


def flag_columns(table: Table, columns: Sequence[str]) -> list[str]:
    """Among a column for each label, those that say yes in another way than the rest do, or that
    are named as a remark is."""
    ticks = {c: {_key(cell) for cell in texts(table.head.table, c) if tick(cell)} for c in columns}
    usual = Counter(key for keys in ticks.values() for key in keys).most_common(1)
    odd = [c for c, keys in ticks.items() if keys and usual[0][1] > 1 and usual[0][0] not in keys]
    return [
        column for column in columns if len(columns) > 2 and (column in odd or _FLAG.search(column))
    ]


class LabelColumns:
    """`layout` is None for one column whose cells name a row's labels."""

    def __init__(
        self,
        table: Table,
        columns: list[str],
        options: ReaderOptions,
        layout: LabelLayout | None,
        names: list[str] | dict[str, str] | None,
        settled: Mapping[str, list[str] | None],
    ) -> None:
        self.columns = columns
        if len(columns) > 1:
            self.layout: LabelLayout | None = layout or _likely_layout(table, columns)
        else:
            self.layout = "votes" if columns[0] in table.vote_columns else layout
        is_one_name = table.detected["format"] == "folder" or "regions" in table.detected
        own_names = None if self.layout == "counts" else table.label_names.get(columns[0])
        self.parser = LabelParser(
            f"{table.name}, column{'s' * (len(columns) > 1)} {listed(columns)}",
            "" if options.label_separator is None and is_one_name else options.label_separator,
            table.unlabelled if options.unlabelled is None else options.unlabelled,
            _renamed(own_names, names),
            settled,
        )
        self._by_position = len(columns) == 1 and self._is_array(table)
        self._verdict = table.verdict if table.verdict not in columns else None
        if self.layout == "counts" and (flags := flag_columns(table, columns)):
            table.warn(
                f"{listed(flags)} is read as a label, but may be a remark on the row. If it is, "
                "leave it out of `labels`."
            )
        prefix = shared_prefix(columns)
        self._names = [column.removeprefix(prefix) for column in columns]

    def _is_array(self, table: Table) -> bool:
        """Whether cells are such as [0, 0, 1], which is the label 2."""
        cells = [cell for cell in values(table.head.table, self.columns[0]) if cell is not None]
        if not any(cell in self.parser.settled for cell in cells if isinstance(cell, str)):
            cells = [_as_array(cell) for cell in cells if cell != ""]
        if self.layout or not (cells and all(isinstance(cell, list) for cell in cells)):
            return self.layout == "counts" and any(isinstance(cell, list) for cell in cells)
        binary = all(on in (0, 1) for cell in cells for on in cell)
        alike = len(set(map(len, cells))) == 1 and len(cells[0]) > 1
        if found := binary and alike and any(cell != [0, 1] for cell in cells):
            table.warn(
                f"{self.columns[0]!r} holds rows of 0 and 1. "
                "Each position with a 1 is read as a label."
            )
        return found

    def cells(self, chunk: Chunk) -> list[Any]:
        """Each row's cells, in a form that can be a key."""
        each = [_as_keys(values(chunk.table, column)) for column in self.columns]
        cells = each[0] if len(each) == 1 else list(zip(*each, strict=True))
        if self._verdict:
            verdicts = map(fold, texts(chunk.table, self._verdict))
            kept = zip(cells, verdicts, strict=True)
            return [cell if verdict in ("accept", "") else None for cell, verdict in kept]
        return cells

    def votes(self, cell: Any) -> list[tuple[str, ...]]:
        """The labels that each voter gave a row. An ordinary cell is one vote."""
        parse = self.parser
        if cell is None:
            return []
        if self._by_position:
            items = cell if isinstance(cell, tuple) else _as_array(cell) if cell else ()
            if isinstance(items, str | int):
                raise UnknownCodeError(f"{cell!r:.40} is not a list of numbers, as in other rows")
            if self.layout is None:
                return [parse(tuple(at for at, on in enumerate(items) if tick(as_text(on)) != 0))]
            return _counted(list(map(str, range(len(items)))), items, parse)
        several = len(self.columns) > 1
        if self.layout == "counts":
            return _counted(self._names, cell if several else [cell], parse)
        if several:
            return [parse(own) for own in cell]
        return [(label,) for label in parse(cell)] if self.layout else [parse(cell)]


def _renamed(
    own: list[str] | dict[str, str] | None, stated: list[str] | dict[str, str] | None
) -> list[str] | dict[str, str] | None:
    """Where a file has its own names, a map that the user states may go by those or by codes."""
    if own is None or not isinstance(stated, dict):
        return stated or own
    names = {code: stated.get(code, stated.get(name, name)) for code, name in by_code(own).items()}
    return list(names.values()) if isinstance(own, list) else stated | names


def _as_keys(cells: list[Any]) -> list[Hashable]:
    if set(map(type, cells)) <= {str, int, type(None)}:
        return cells
    return [
        tuple(map(as_text, cell)) if isinstance(cell, list) else as_text(cell) for cell in cells
    ]


def _as_array(cell: Any) -> Any:
    """A printed list of whole numbers as that list, and any other cell as it is."""
    try:
        items = listed_labels(cell) if isinstance(cell, str) else None
    except NestedLabelsError:
        return cell
    numbers = [{"True": "1", "False": "0"}.get(item, item) for item in items or ()]
    whole = items is not None and all(item.isdecimal() and len(item) < 10 for item in numbers)
    return list(map(int, numbers)) if whole else cell


def _counted(
    names: Sequence[str], cells: Sequence[Any], parse: LabelParser
) -> list[tuple[str, ...]]:
    """A vote for each label, as often as its cell says."""
    votes = []
    for name, cell in zip(names, map(as_text, cells), strict=True):
        count, key = tick(cell), _key(cell)
        if count is None and key.isdecimal() and len(key) < 10 and int(key) <= _MOST_VOTES:
            count = int(key)
        if count is None and not parse.is_blank(cell):
            raise UnknownCodeError(
                f"the label {name!r} has {cell!r:.40}, which is not 0, 1 or a number of votes "
                f"up to {_MOST_VOTES:,}"
            )
        if count:
            votes += [parse((name,))] * count
    return votes


def _less_total(chunk: Chunk) -> pa.Table:
    """Sums below columns of 0 and 1 say nothing of what those columns are."""
    above = max(0, chunk.table.num_rows - 1)
    last = chunk.table.slice(above).to_pylist()
    summed = any(is_total(list(map(as_text, row.values()))) for row in last)
    return chunk.table.slice(0, above) if summed else chunk.table


def _likely_layout(table: Table, columns: list[str]) -> LabelLayout:
    if all(map(is_voter_name, columns)):
        return "votes"
    rows: list[tuple[str, ...]] = []
    for chunk in table.chunks(HEAD_ROWS):
        body = _less_total(chunk)
        cells = zip(*(texts(body, column) for column in columns), strict=True)
        rows += (row for row in cells if any(map(str.strip, row)))
        if len(rows) >= HEAD_ROWS:
            break
    filled = [
        _key(cell) for row in rows for cell in row if cell.strip() and not is_error_cell(cell)
    ]
    if not are_ticks(c for c in filled if tick(c) is not None and not c.isdecimal()):
        return "votes"
    odd = [cell for cell in filled if tick(cell) is None]
    if len(odd) > len(filled) / 10 and not all(map(str.isdecimal, odd)):
        if not any(re.fullmatch(r"0?[.,]\d+", cell) for cell in odd):
            return "votes"
        raise InputError(
            f"{table.name}: {listed(columns)} hold fractions, not labels. Give whole numbers of "
            "votes in their place, or one column that names each row's label."
        )
    numbered = len({re.sub(r"\d+", "", column) for column in columns}) == 1
    exclusive = all(sum(tick(cell) or 0 for cell in row) <= 1 for row in rows)
    if any(map(str.isdecimal, odd)) or (numbered and not exclusive):
        raise InputError(
            f"{table.name}: the numbers in {listed(columns)} can be read in two ways. If each "
            "column is an annotator, set `label_layout` to 'votes'; if a label, to 'counts'."
        )
    if not exclusive:
        table.warn(
            f"each of {listed(columns)} is read as a label. "
            "If they are annotators, set `label_layout` to 'votes'."
        )
    return "counts"
