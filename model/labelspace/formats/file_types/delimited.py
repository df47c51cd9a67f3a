"""CSV and TSV, parsed by `csv`. Every line is accounted for: a broken row costs only itself."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from labelspace.config.reader_options import ReaderOptions
from labelspace.errors import InputError
from labelspace.formats.base import File, Format
from labelspace.formats.columns import KNOWN_NAMES, column_keys
from labelspace.formats.file_types.csv_writing import CsvWriter, has_guards, unguarded
from labelspace.formats.grid import Grid
from labelspace.formats.table import HEAD_ROWS, Rejected, Row, Table, printable
from labelspace.limits import current_limits

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
NO_SEPARATOR = "\uffff"  # for a file of one column: no text holds it
_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # Excel's first line
_WRAPPED = re.compile(r'"(?:[^"]|"")*+" *')
_SNIFFED = 2**20  # characters
_BAD_QUOTE = (
    "a quote is never closed, or is out of place. Close or double it; if quotes are plain text in "
    "this file, set `quoting: false`"
)

Line = tuple[int, str]


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoting: bool = True
    width: int = 0  # the usual number of cells
    padded: bool = False  # a space follows every separator
    careful: bool = False  # some cell is quoted as only a CSV writer would do it
    seen: frozenset[tuple[int, str]] = frozenset()  # cells of the first rows, by position

    def reader(self, lines: Iterable[str], *, spaced: bool = False) -> Iterator[list[str]]:
        quoting: Any = csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE
        spaced |= self.padded
        return csv.reader(
            lines, delimiter=self.separator, quoting=quoting, skipinitialspace=spaced, strict=True
        )

    def plain(self, text: str) -> list[str]:
        return text.rstrip("\r\n").split(self.separator)


def read_grid(file: File, usual: str) -> Grid:
    """`usual` is the separator that the file's name suggests."""
    csv.field_size_limit(max(csv.field_size_limit(), min(current_limits().row_length, 2**31 - 1)))
    hint = _HINT.fullmatch(next(file.lines(), (1, ""))[1])

    def lines() -> Iterator[Line]:
        return islice(file.lines(), bool(hint), None)

    def warn(message: str) -> None:
        message = f"{file.name}, {message}"
        new = len(grid.warnings) < 10 and message not in grid.warnings
        if new and file.options.quoting is not False:
            grid.warnings.append(message)

    def rows() -> Iterator[Row | Rejected]:
        found = _rows(file.name, lines(), dialect, warn)
        return map(_unguarded, found) if guarded else found

    dialect = _sniff(file, lines(), file.options.separator or (hint and hint[1]), usual)
    first = next(_rows(file.name, lines(), dialect, _ignore), None)
    guarded = isinstance(first, tuple) and has_guards(file.start, first[1])
    lone = dialect.separator == NO_SEPARATOR
    detected = {
        "format": "tsv" if dialect.separator == "\t" else "csv",
        **file.detected,
        "separator": "none" if lone else SEPARATORS.get(dialect.separator, dialect.separator),
        "quoting": "yes" if dialect.quoting else "no: quotes are text",
    }
    grid = Grid(file.name, rows, file.options, detected, usual if lone else dialect.separator)
    return grid


def _ignore(message: str) -> None:
    """For readings whose remarks nobody needs."""


def _unguarded(row: Row | Rejected) -> Row | Rejected:
    return row if isinstance(row, Rejected) else (row[0], list(map(unguarded, row[1])), row[2])


def _rows(
    name: str, lines: Iterator[Line], dialect: _Dialect, warn: Callable[[str], None]
) -> Iterator[Row | Rejected]:
    taken: list[Line] = []  # by the row that is being parsed
    again: list[Line] = []  # those that a stray quote had swallowed; the next one last

    def feed() -> Iterator[str]:
        while line := again.pop() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    reader = dialect.reader(feed())
    while True:
        taken.clear()
        try:
            cells = next(reader, None)
        except csv.Error:
            cells = None
        if not taken:
            return
        number, text = taken[0]
        if cells is None or (len(taken) > 1 and not _is_one_row(cells, taken, dialect, warn)):
            again += reversed(taken[1:])
            reader, cells = dialect.reader(feed()), _alone(text, dialect, number, warn)
        elif '"' in text and len(taken) == 1:
            if not dialect.quoting:
                if any(cell.startswith('"') and cell.count('"') == 1 for cell in cells):
                    warn(f"line {number}: a quote is never closed. It was kept as text.")
            elif ' "' in text and any(re.match(' +"', cell) for cell in cells):
                cells = _alone(text, dialect, number, warn)
        if cells is None:
            yield Rejected(name, number, _BAD_QUOTE, content=printable(text))
        elif (content := "".join(cells)).strip().strip("\x1a"):
            cells = [cell.strip(" ") for cell in cells] if dialect.padded else cells
            yield number, cells, len(content) + 8 * len(cells)


def _alone(
    text: str, dialect: _Dialect, number: int, warn: Callable[[str], None]
) -> list[str] | None:
    """The cells of a line that no CSV writer wrote: with spaces around its quotes, with quotes
    after backslashes, or such as `"Hi" he said,joy`."""
    tight = re.sub(rf'(?<=") +(?={re.escape(dialect.separator)}|\s*$)', "", text)
    with suppress(csv.Error):
        return next(dialect.reader([tight], spaced=True))
    cells = dialect.plain(text)
    with suppress(csv.Error):
        cells = next(dialect.reader([tight.replace('\\"', '""')], spaced=True))
    unclosed = cells == dialect.plain(text) and any(
        c[:1] == '"' and '"' not in c[1:] for c in cells
    )
    if len(cells) != dialect.width or unclosed:
        return None
    warn(f"line {number}: a quote is out of place. It was kept as text.")
    return cells


def _is_one_row(
    cells: list[str], taken: list[Line], dialect: _Dialect, warn: Callable[[str], None]
) -> bool:
    """Of cells that run over several lines. Two stray quotes may instead frame whole rows, and
    then a label or the like stands between them."""
    if len(cells) < dialect.width or any(cells[dialect.width or len(cells) :]):
        return False
    lines = [dialect.plain(text) for _, text in taken if text.strip()]
    if not len(lines[0]) == len(lines[-1]) == dialect.width > 1:
        return True
    opened = next(at for at, cell in enumerate(lines[0]) if '"' in cell)
    inside = [*list(enumerate(lines[0]))[opened + 1 :], *enumerate(lines[-1][:opened])]
    inside += [cell for line in lines[1:-1] for cell in enumerate(line)]
    familiar = any(cell in dialect.seen for cell in inside if '"' not in cell[1])
    rowlike = sum(len(line) == dialect.width for line in lines)
    if not familiar and rowlike <= max(0.8 * len(lines), 2 if dialect.separator == "\t" else 6):
        return True
    if dialect.careful:
        warn(
            f"lines {taken[0][0]} to {taken[-1][0]} are read as one row, as a quoted text runs "
            "over them. If they are several rows, remove those quotes."
        )
    return dialect.careful


def _sniff(file: File, lines: Iterator[Line], separator: str | None, usual: str) -> _Dialect:
    start, size = [], 0
    for line in lines:
        start.append(line)
        if (size := size + len(line[1])) > _SNIFFED:
            break
    if not start:
        raise InputError(f"{file.name} is empty. Name a file with rows.")
    used = (m for m in (usual, *SEPARATORS) if any(m in text for _, text in start[:HEAD_ROWS]))
    marks = [separator] if separator else dict.fromkeys([*used, NO_SEPARATOR])
    trials = (_trial(start, mark, file.options) for mark in marks)
    return max(trials, key=lambda trial: trial[0])[1]


def _trial(
    start: list[Line], mark: str, options: ReaderOptions
) -> tuple[tuple[float, ...], _Dialect]:
    """How well a separator explains the start of a file, and the dialect that goes with it."""
    quoting = _uses_quoting(start, mark) if options.quoting is None else options.quoting
    dialect, lone = _Dialect(mark, quoting), mark == NO_SEPARATOR
    found = list(islice(_rows("", iter(start), dialect, _ignore), HEAD_ROWS))
    rows: list[list[str]] = [row[1] for row in found if not isinstance(row, Rejected)]
    if not rows:
        return (-1,), dialect
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda count: (widths[count] * (count > 1), count))
    if width > current_limits().columns:
        return (float("inf"),), dialect  # to be refused, and quickly
    wanted = column_keys(options.columns or options.named_columns())
    keys = [column_keys(cells[:1000]) for cells in rows[:30]]
    named = [(len(row & wanted), len(row & KNOWN_NAMES)) for row in keys]
    header = max(zip(named, rows, strict=False), key=lambda row: (row[0], len(row[1]) == width))[1]
    if any(max(named)) and len(header) > 1:
        width = len(header) if widths[len(header)] > 1 or len(rows) < 3 else width
    elif any(max(named)) and not lone:
        return (0, 0, 0), dialect  # a header of one column: the separator is not in use
    steady = 0.6 if lone else widths[width] / len(found)
    if options.columns:
        steady *= 1 if width == len(options.columns) else 0.7
    after = [cell for cells in rows if len(cells) == width for cell in cells[1:] if cell]
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)
    padded = padded and sum(cell.startswith(" ") for cell in after) > len(after) / 2
    is_regular = steady > 0.9 and width > 2 and len(rows) > 4
    if padded and not (any(max(named)) or options.columns or is_regular):
        steady *= 0.5  # commas in prose
    # Numbers with decimal commas are steady under the comma too; the rarer mark is the separator.
    score = *max(named), (steady + {"\t": 0.05, ";": 0.03}.get(mark, 0)) * (width > 1 or lone)
    alone = (_alone(text, dialect, 0, _ignore) for _, text in start[:5000] if '"' in text)
    careful = any(
        mark in cell for cells in alone if cells and len(cells) == width for cell in cells
    )
    seen = frozenset(cell for cells in rows for cell in enumerate(cells[:50]) if cell[1].strip())
    return score, replace(dialect, width=width, padded=padded, careful=careful, seen=seen)


def _uses_quoting(start: list[Line], mark: str) -> bool:
    """False where quotes stand in the text as no CSV writer would have left them."""
    if mark not in ("\t", "|", NO_SEPARATOR):
        return True
    if any("\tturn3" in text.lower() for _, text in start[:30]):  # EmoContext, unless saved again
        return any(re.search(r'\t"[^\t]*""[^\t]*"\t', text) for _, text in start)
    cells = [c for _, text in start if '"' in text for c in text.rstrip("\r\n").split(mark)]
    others = [cell for cell in cells if not _WRAPPED.fullmatch(cell)]
    loose = sum(
        '"' in cell.replace('""', "").strip('"')
        or (cell[:1] != '"' and cell.count('"') == 2 and '""' not in cell)
        for cell in others
    )
    return loose <= (len(cells) - len(others)) / 4


def _read(file: File, usual: str) -> list[Table]:
    return [read_grid(file, usual).table()]


FORMATS = [
    Format("csv", (".csv",), partial(_read, usual=","), writer=CsvWriter),
    Format("tsv", (".tsv", ".tab", ".txt"), partial(_read, usual="\t")),
]
