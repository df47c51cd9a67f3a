"""Rows of text cells become a table: past title rows, blank rows and blank columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from labelspace.data.columns import KNOWN_NAMES, column_key
from labelspace.data.images import IMAGE_SUFFIXES
from labelspace.data.source import ReaderOptions
from labelspace.data.table import (
    CHUNK_BYTES,
    HEAD_ROWS,
    Rejected,
    Row,
    Table,
    in_chunks,
    printable,
    text_schema,
    text_table,
)
from labelspace.data.vectors import looks_numeric
from labelspace.errors import InputError
from labelspace.limits import current_limits

Cells = list[str]
_MOST_TITLE_ROWS = 30


def grid_table(
    name: str,
    rows: Callable[[], Iterator[Row | Rejected]],
    options: ReaderOptions,
    detected: dict[str, str],
    separator: str | None = None,
) -> Table:
    """`rows` gives the rows that are not blank. With no `separator`, short rows are filled up."""
    head = _head(rows())
    if not head:
        problem = next(rows(), None)
        raise InputError(f"{problem}." if problem else f"{name} is empty. Name a file with rows.")
    limits = current_limits()
    if (width := max(len(row[1]) for row in head)) > limits.columns:
        raise limits.exceeded("columns", f"{name} has {width:,} columns")
    first, header = _find_header(head, options)
    body = [row[1] for row in head[first + (header is not None) :]]
    kept, names = _columns(name, header, body, options)
    start = head[first][0] + (header is not None) if first or header is not None else 0
    schema = text_schema(_distinct(name, names, options))
    if first:
        detected["title rows"] = str(first)
    detected["header"] = "none" if header is None else f"line {head[first][0]}"
    last, plain = kept[-1] + 1, kept == list(range(len(kept)))

    def fitted() -> Iterator[Row | Rejected]:
        cells: Cells = []
        for row in rows():
            if isinstance(row, Rejected):
                if row.line >= start:
                    yield row
                continue
            line, cells, size = row
            if line < start:
                continue
            if cells == header:
                problem = "the header is repeated here"
            elif plain and len(cells) == last:
                yield row
                continue
            elif len(cells) < last and separator:
                problem = f"the row should have {last} cells, but has {len(cells)}"
            else:
                chosen = [cells[at] if at < len(cells) else "" for at in kept]
                if _filled(chosen) == _filled(cells):
                    yield line, chosen, size
                    continue
                problem = "the row has a cell under no column's name"
                if len(cells) > last and separator:
                    problem = f"the row should have {last} cells, but has {len(cells)}. "
                    problem += f"Put quotes around a text that holds {separator!r}"
            yield Rejected(name, line, problem, content=printable((separator or "\t").join(cells)))

        if _is_total(cells):
            table.warn(f"line {line} looks like a total, but is read as a row. Delete it if it is.")

    build = partial(text_table, schema=schema)
    table = Table(name, schema, lambda size: in_chunks(fitted(), size, build), detected)
    if first:
        title = " ".join(filter(None, head[0][1]))
        table.warn(f"{first} rows above the table were passed over, from {title!r:.60}.")
    if schema.names != names:
        table.warn("columns that share a name were numbered, so that none is lost.")
    return table


def _head(rows: Iterator[Row | Rejected]) -> list[Row]:
    head, weight = [], 0
    for row in islice(rows, HEAD_ROWS):
        if not isinstance(row, Rejected):
            head.append(row)
            if (weight := weight + row[2]) > CHUNK_BYTES:
                break
    return head


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_total(cells: Cells) -> bool:
    first, *rest = [cell for cell in cells if cell.strip()] or [""]
    summed = column_key(first).rstrip(":") in ("total", "totals", "grandtotal", "sum", "average")
    return summed and bool(rest) and all(map(looks_numeric, rest))


def _find_header(head: list[Row], options: ReaderOptions) -> tuple[int, Cells | None]:
    """How many rows stand above the table, and its header if it has one."""
    rows: list[Cells] = [row[1] for row in head]
    keys = [set(map(column_key, cells)) for cells in rows[:_MOST_TITLE_ROWS]]
    filled = [_filled(cells) for cells in rows]
    usual = max(Counter(filled).items(), key=lambda pair: (pair[1] * (pair[0] > 1), pair[0]))[0]
    if options.columns:
        stated = set(map(column_key, options.columns))
        for at, found in enumerate(keys):
            if stated <= found:
                return at, rows[at]
    elif named := set(map(column_key, options.named_columns())):
        matches = [(len(named & found), at == 0 or filled[at] > 1) for at, found in enumerate(keys)]
        if (best := max(matches))[0] and (best[1] or usual == 1):
            return matches.index(best), rows[matches.index(best)]
    full = (at for at in range(len(keys)) if filled[at] >= min(usual, max(2, usual * 0.6)))
    first = next(full, 0)
    for at in range(first + 1, len(keys)):  # a title may fill two cells: "Exported", "3 May"
        apart = head[at][0] > head[at - 1][0] + 1 or filled[at] > max(filled[:at])
        if apart and len(keys[at] & KNOWN_NAMES) > 1 and not keys[first] & KNOWN_NAMES:
            first = at
    if options.columns:
        named_too = len(keys[first] & KNOWN_NAMES) > 1
    else:
        named_too = bool(keys[first] & KNOWN_NAMES) and rows[first] not in rows[first + 1 :]
        named_too |= not _looks_like_data(rows[first], rows[first + 1 :])
    if named_too:
        return first, rows[first]
    # With no header, a short row may be a sample without a label. Only a blank row marks a title.
    return max(
        (at for at in range(1, first + 1) if head[at][0] > head[at - 1][0] + 1), default=0
    ), None


def _looks_like_data(cells: Cells, below: list[Cells]) -> bool:
    numbers = [cell.strip() for cell in cells if looks_numeric(cell)]
    if len(numbers) > 1 and numbers == list(map(str, range(len(numbers)))):
        return False  # pandas numbers the columns that have no name
    for at, cell in enumerate(cells):
        column = [row[at] for row in below if at < len(row)]
        if not cell.strip():
            continue
        if cell in column or cell.lower().endswith(IMAGE_SUFFIXES):
            return True
        if re.fullmatch(r"[-+\d.,; ]*\d", cell) and len(numbers) != sum(map(_is_year, numbers)):
            return True
        if re.fullmatch(r"\d+(, ?\d+)+", cell):
            return True
    return len(cells) == 1 and len(cells[0].split()) > 2


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"(19|20)\d\d", cell) is not None


def _columns(
    name: str, header: Cells | None, body: list[Cells], options: ReaderOptions
) -> tuple[list[int], list[str]]:
    """The positions that hold something, and their names."""
    if header is None:
        width = Counter(map(len, body)).most_common(1)[0][0]
    else:
        header = [" ".join(cell.replace("\ufeff", "").split()) for cell in header]
        width = len(header)
    whole = [cells for cells in body if len(cells) <= width or not _filled(cells[width:])]
    kept = [
        at
        for at in range(width)
        if (header and header[at]) or any(cells[at].strip() for cells in whole if at < len(cells))
    ] or [0]
    if options.columns and len(kept) < len(options.columns) <= width:
        kept = list(range(len(options.columns)))
    if options.columns and len(options.columns) != len(kept):
        raise InputError(
            f"{name} has {len(kept)} columns, but `columns` names {len(options.columns)}. "
            "Name each one, or check the `separator`."
        )
    if options.columns and not (
        header and {*map(column_key, options.columns)} <= {*map(column_key, header)}
    ):
        return kept, options.columns
    return kept, [(header and header[at]) or f"column_{n + 1}" for n, at in enumerate(kept)]


def _distinct(name: str, names: Sequence[str], options: ReaderOptions) -> list[str]:
    wanted = set(map(column_key, options.named_columns()))
    found: dict[str, None] = {}
    for column in names:
        if column in found and column_key(column) in wanted:
            raise InputError(f"{name} has two columns named {column!r}. Rename one of them.")
        numbered, number = column, 1
        while numbered in found:
            number += 1
            numbered = f"{column}_{number}"
        found[numbered] = None
    return list(found)
