"""Which rows of a sheet or a CSV are its header: under any title, and over any number of rows."""

import re
from collections import Counter
from dataclasses import dataclass

from labelspace.config.reader_options import ReaderOptions
from labelspace.formats.columns import KNOWN_NAMES, column_key, column_keys, is_media_name
from labelspace.formats.numbers import looks_numeric
from labelspace.formats.table import Row

Cells = list[str]

_MOST_TITLE_ROWS = 30
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")  # the last of Qualtrics' header rows
_ONLY_ANSWER = {"response", "openendedresponse"}  # in the second of SurveyMonkey's
_MEASURED = re.compile(r"[-+]?\d[-\d.,/: T]*")  # a number, a date or a time


@dataclass(frozen=True)
class Header:
    titles: int  # how many rows stand above the table
    rows: list[Cells]  # none, one, or the names and the rows that explain them

    @property
    def names(self) -> Cells | None:
        """Where one question stands over several columns, each is named after its own option."""
        if len(self.rows) < 2 or not any(map(_is_only_answer, self.rows[1])):
            return self.rows[0] if self.rows else None
        width = max(map(len, self.rows))
        top, below = ([*cells, *[""] * (width + 1 - len(cells))] for cells in self.rows[:2])
        names, question = [], ""
        for at in range(width):
            question = top[at] or question
            alone = not below[at] or (top[at] and (top[at + 1] or not below[at + 1]))
            names.append(top[at] if alone else f"{question}:{below[at]}")
        return names

    def is_repeated(self, cells: Cells) -> bool:
        """As where files were joined, each with its own byte-order mark."""
        return any(_same(cells, row) for row in self.rows)


def _same(cells: Cells, names: Cells) -> bool:
    if len(cells) != len(names) or (cells[-1].lower() != names[-1].lower() and len(cells) > 1):
        return False
    if len(cells) == 1:
        return cells[0].lstrip("\ufeff") == names[0]
    pairs = zip(cells, names, strict=True)
    return all(column_key(cell).strip('"') == column_key(name) for cell, name in pairs)


def _is_only_answer(cell: str) -> bool:
    return column_key(cell) in _ONLY_ANSWER


def filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _explaining(names: Cells, below: list[Cells]) -> list[Cells]:
    """The rows under the names that belong to the header: questions, options, units or ids."""
    for at, cells in enumerate(below[:2]):
        if any(map(_IMPORT_ID.match, cells)):
            return below[: at + 1]
    if len(below) < 2:
        return []
    second, body = below[0], [c for c in below[1:] if c not in (names, below[0])]
    columns = [[row[at] for row in body if row[at:] and row[at]] for at in range(len(second))]
    if not second[0] and any(
        _is_only_answer(cell) and cell not in column
        for cell, column in zip(second, columns, strict=True)
    ):
        return [second]
    # Different words, where every other row has a number or a date.
    words = [
        cell
        for cell, column in zip(second, columns, strict=True)
        if len(column) > 2 and all(map(_MEASURED.fullmatch, column)) and cell.strip()
    ]
    worded = all(re.search(r"[^\W\d]|%", w) and not looks_numeric(w, units=True) for w in words)
    unseen = not any(cell in column for cell, column in zip(second, columns, strict=True))
    return [second] if worded and unseen and len(set(map(str.lower, words))) > 1 else []


def find_header(head: list[Row], options: ReaderOptions, *, ragged: bool) -> Header:
    """`ragged` says that sound rows may differ in length, as a workbook's do."""
    titles, names = _names(head, options, ragged)
    below = [row[1] for row in head[titles + 1 :]]
    return Header(titles, [names, *_explaining(names, below)] if names else [])


def _names(head: list[Row], options: ReaderOptions, ragged: bool) -> tuple[int, Cells | None]:
    """How many rows stand above the table, and its row of names if it has one."""
    rows: list[Cells] = [row[1] for row in head]
    keys = [column_keys(cells) for cells in rows[:_MOST_TITLE_ROWS]]
    known = [len(found & KNOWN_NAMES) for found in keys]
    counts = list(map(filled, rows))
    usual, width = _usual(counts), _usual(list(map(len, rows)))
    after_blank = [at > 0 and head[at][0] > head[at - 1][0] + 1 for at in range(len(rows))]
    if options.columns:
        stated = column_keys(options.columns)
        for at, found in enumerate(keys):
            if stated <= found:
                return at, rows[at]
    elif named := column_keys(options.named_columns()):
        scores = [
            (len(named & found), counts[at] > 1 or usual == 1, known[at])
            for at, found in enumerate(keys)
        ]
        if (best := max(scores))[0] and (best[1] or scores[0] == best):
            return scores.index(best), rows[scores.index(best)]
    full = (
        at
        for at in range(len(keys))
        if counts[at] >= min(usual, max(2, usual * 0.6)) or known[at] > 1
        if ragged or known[at] or counts[at] <= width
    )
    first = next(full, 0)
    for at in range(first + 1, min(first + 6, len(keys))):  # a title may fill cells: "Made", "May"
        apart = after_blank[at] or counts[at] > max(counts[:at])
        likely = known[at] > 1 or (apart and (known[at] or not any(after_blank[at + 1 :])))
        if likely and not known[first] and not _looks_like_data(rows[at], rows[at + 1 :]):
            first = at if known[at] or len(rows) > at + 10 else first
    if options.columns:
        is_header = known[first] > 1
    else:
        is_header = known[first] > (rows[first] in rows[first + 1 :])
        is_header |= not _looks_like_data(rows[first], rows[first + 1 :])
    if is_header:
        return first, rows[first]
    # With no header, a short row may be a sample without a label. Only a blank row marks a title.
    return max((at for at in range(first + 1) if after_blank[at]), default=0), None


def _usual(counts: list[int]) -> int:
    """The commonest, but not 1 while there is another: titles may outnumber a few rows."""
    seen = Counter(counts)
    return max(seen, key=lambda count: (seen[count] * (count > 1), count))


def _looks_like_data(cells: Cells, below: list[Cells]) -> bool:
    again = [cells, *_explaining(cells, below)]
    others = [row for row in below if not any(_same(row, each) for each in again)]
    below = others if len(cells) > 1 and len(others) >= len(below) / 2 else below
    numbers = [cell.strip() for cell in cells if looks_numeric(cell)]
    if len(numbers) > 1 and numbers == list(map(str, range(len(numbers)))):
        return False  # pandas numbers the columns that have no name
    for at, cell in enumerate(cells):
        column = [row[at] for row in below if at < len(row)]
        if not cell.strip():
            continue
        if cell in column or is_media_name(cell):
            return True
        if re.fullmatch(r"[-+\d.,; ]*\d", cell) and len(numbers) != sum(map(_is_year, numbers)):
            return True
        if re.fullmatch(r"\d+(, ?\d+)+", cell):
            return True
    return len(cells) == 1 and len(cells[0].split()) > 2


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"(19|20)\d\d", cell) is not None
