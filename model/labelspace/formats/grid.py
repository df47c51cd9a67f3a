"""Rows of text cells become a table: past title rows, blank rows and blank columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.stored_options import Resolved
from labelspace.errors import InputError
from labelspace.formats.columns import KNOWN_NAMES, column_key
from labelspace.formats.regular import Regular
from labelspace.formats.table import (
    CHUNK_BYTES,
    HEAD_ROWS,
    Chunk,
    Rejected,
    Row,
    Table,
    in_chunks,
    printable,
    text_schema,
    text_table,
)
from labelspace.limits import current_limits
from labelspace.modalities.decoding.images import IMAGE_SUFFIXES
from labelspace.modalities.decoding.vectors import looks_numeric

Cells = list[str]
_MOST_TITLE_ROWS = 30


def grid_table(
    name: str,
    rows: Callable[..., Iterator[Row | Rejected]],
    options: ReaderOptions,
    detected: dict[str, str],
    known: Resolved,
    separator: str | None = None,
    regular: Regular | None = None,
) -> Table:
    """`rows` gives the rows that are not blank. With no `separator`, short rows are filled up.

    `regular` reads the same file more quickly. `rows` then also takes the line to go on from.
    """
    head = _head(rows())
    if not head:
        problem = next(rows(), None)
        raise InputError(f"{problem}." if problem else f"{name} is empty. Name a file with rows.")
    limits = current_limits()
    if (width := max(len(row[1]) for row in head)) > limits.columns:
        raise limits.exceeded("columns", f"{name} has {width:,} columns")
    if known.has_header is None:
        first, header = _find_header(head, options, ragged=not separator)
    else:
        first, header = known.title_rows, head[known.title_rows][1] if known.has_header else None
    body = [row[1] for row in head[first + (header is not None) :]]
    keys = set(map(column_key, header or ()))
    unfamiliar = not keys & {
        *KNOWN_NAMES,
        *map(column_key, options.named_columns() + (options.columns or [])),
    }
    if header and unfamiliar and len(header) == 1 and name.lower().endswith(".txt"):
        header, body = None, [header, *body]  # a text on each line
    header = _with_row_names(header, body)
    kept, names = _columns(name, header, body, options)
    start = head[first][0] + (header is not None) if first or header is not None else 0
    schema = text_schema(_distinct(name, names, options))
    if first:
        detected["title rows"] = str(first)
    detected["header"] = "none" if header is None else f"line {head[first][0]}"
    last, plain = kept[-1] + 1, kept == list(range(len(kept)))

    def fitted(rows: Iterator[Row | Rejected]) -> Iterator[Row | Rejected]:
        cells: Cells = []
        for row in rows:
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

        if cells:
            note_total(line, cells)

    def note_total(line: int, cells: Cells) -> None:
        if is_total(cells):
            table.warn(f"line {line} looks like a total, but is read as a row. Delete it if it is.")

    def chunks(size: int) -> Iterator[Chunk]:
        done = None
        if regular and plain:
            for chunk in regular.chunks(schema, header, max(start, 1), size):
                if chunk is None:
                    break
                yield (done := chunk)
            else:
                if done:
                    note_total(done.lines[-1], [each[-1].as_py() for each in done.table.columns])
                    return
        rest = rows(done.lines[-1] + 1) if done else rows()
        yield from in_chunks(fitted(rest), size, partial(text_table, schema=schema))

    table = Table(name, schema, chunks, detected)
    table.resolved = Resolved(title_rows=first, has_header=header is not None)
    if first:
        title = " ".join(filter(None, head[0][1]))
        table.warn(f"what stands above line {head[first][0]} is taken as a title: {title!r:.60}.")
    if header and unfamiliar and (len(header) == 1 or any(len(c.split()) > 2 for c in header)):
        table.warn(f"line {head[first][0]} is taken as the header. If it is a row, give `columns`.")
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


def is_total(cells: Cells) -> bool:
    first, *rest = [cell for cell in cells if cell.strip()] or [""]
    summed = column_key(first).rstrip(":") in ("total", "totals", "grandtotal", "sum", "average")
    return summed and bool(rest) and all(map(looks_numeric, rest))


def _find_header(head: list[Row], options: ReaderOptions, ragged: bool) -> tuple[int, Cells | None]:
    """How many rows stand above the table, and its header if it has one.

    `ragged` says that sound rows may differ in length, as a workbook's do.
    """
    rows: list[Cells] = [row[1] for row in head]
    keys = [set(map(column_key, cells)) for cells in rows[:_MOST_TITLE_ROWS]]
    known = [len(found & KNOWN_NAMES) for found in keys]
    filled = [_filled(cells) for cells in rows]
    usual, width = _usual(filled), _usual(list(map(len, rows)))
    after_blank = [at > 0 and head[at][0] > head[at - 1][0] + 1 for at in range(len(rows))]
    if options.columns:
        stated = set(map(column_key, options.columns))
        for at, found in enumerate(keys):
            if stated <= found:
                return at, rows[at]
    elif named := set(map(column_key, options.named_columns())):
        scores = [
            (len(named & found), filled[at] > 1 or usual == 1, known[at])
            for at, found in enumerate(keys)
        ]
        if (best := max(scores))[0] and (best[1] or scores[0] == best):
            return scores.index(best), rows[scores.index(best)]
    full = (
        at
        for at in range(len(keys))
        if filled[at] >= min(usual, max(2, usual * 0.6)) or known[at] > 1
        if ragged or known[at] or filled[at] <= width
    )
    first = next(full, 0)
    for at in range(first + 1, min(first + 6, len(keys))):  # a title may fill cells: "Made", "May"
        apart = after_blank[at] or filled[at] > max(filled[:at])
        likely = known[at] > 1 or (apart and (known[at] or not any(after_blank[at + 1 :])))
        if likely and not known[first] and not _looks_like_data(rows[at], rows[at + 1 :]):
            first = at if known[at] or len(rows) > at + 10 else first
    if options.columns:
        is_header = known[first] > 1
    else:
        is_header = known[first] > 0 and rows[first] not in rows[first + 1 :]
        is_header |= not _looks_like_data(rows[first], rows[first + 1 :])
    if is_header:
        return first, rows[first]
    # With no header, a short row may be a sample without a label. Only a blank row marks a title.
    return max((at for at in range(first + 1) if after_blank[at]), default=0), None


def _usual(counts: list[int]) -> int:
    """The commonest, but not 1 while there is another: titles may outnumber a few rows."""
    seen = Counter(counts)
    return max(seen, key=lambda count: (seen[count] * (count > 1), count))


def _with_row_names(header: Cells | None, body: list[Cells]) -> Cells | None:
    """R numbers the rows, and writes no name above the numbers."""
    if header is None or len(body) < 2:
        return header
    numbered = all(len(c) == len(header) + 1 and c[0].isdigit() and c[-1] for c in body)
    return ["", *header] if numbered else header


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
