"""CSV and TSV. A broken row costs only itself: a stray quote never swallows the rows below it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path

from labelspace.config.reader_options import ReaderOptions
from labelspace.config.text_files import UNDECODED, detect_encoding, read_lines
from labelspace.data.stored_options import Resolved
from labelspace.errors import InputError
from labelspace.formats import regular
from labelspace.formats.columns import KNOWN_NAMES, column_key
from labelspace.formats.grid import grid_table
from labelspace.formats.table import HEAD_ROWS, Rejected, Row, Table, printable
from labelspace.limits import current_limits

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)  # Excel's first line
_CLOSES = re.compile(r'(?:[^"]++|"")*+"')
_SNIFFED = 2**20  # characters
_QUOTE_ADVICE = "Close or double it; if quotes are plain text in this file, set `quoting: false`"

Line = tuple[int, str]


@dataclass(frozen=True)
class _Dialect:
    separator: str  # "" where the file has one column
    quoting: bool = True
    width: int = 0  # the usual number of cells
    padded: bool = False  # a space follows every separator
    careful: bool = False  # some cell is quoted as only a CSV writer would do it
    seen: frozenset[tuple[int, str]] = frozenset()  # cells of the first rows, by position

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        mark = re.escape(self.separator)
        end, plain = (f"({mark}|\\Z)", f"[^{mark}]") if mark else (r"(\Z)", r"[\s\S]")
        space = " *+" * (mark != r"\ ")
        return re.compile(rf'(?:{space}"((?:[^"]++|"")*+)"{space}|(?!{space}")({plain}*+)){end}')

    def plain(self, text: str) -> list[str]:
        return text.split(self.separator) if self.separator else [text]

    def quoted(self, text: str) -> tuple[list[str], str | None]:
        """The cells of a row, and the rest of it from where a quote is open or out of place."""
        if self.separator and ' "' not in text:  # csv is quicker, but would keep that space
            with suppress(csv.Error, StopIteration):
                return next(csv.reader([text], delimiter=self.separator, strict=True)), None
        cells, at = [], 0
        while found := self._cell.match(text, at):
            cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
            if not found[3]:
                return cells, None
            at = found.end()
        return cells, text[at:].lstrip(" ")


def read_delimited(
    path: Path, name: str, options: ReaderOptions, known: Resolved, usual: str
) -> Table:
    """`usual` is the separator that the file's name suggests."""
    encoding = options.encoding or known.encoding or detect_encoding(path)

    def lines() -> Iterator[Line]:
        numbered = enumerate(read_lines(path, encoding), 1)
        return (line for line in numbered if line[0] > 1 or not _HINT.fullmatch(line[1]))

    hint = _HINT.fullmatch(next(read_lines(path, encoding), ""))
    separator = options.separator or (hint[1] if hint else known.separator)
    stated = options
    if known.quoting is not None:
        stated = options.model_copy(update={"quoting": known.quoting})
    dialect = _sniff(name, lines(), stated, separator, usual)
    detected = {
        "format": "tsv" if dialect.separator == "\t" else "csv",
        "encoding": encoding,
        "separator": SEPARATORS.get(dialect.separator, dialect.separator or "none"),
        "quoting": "yes" if dialect.quoting else "no: quotes are text",
    }
    warnings: list[str] = []

    def warn(message: str) -> None:
        if len(warnings) < 10 and (message := f"{name}, {message}") not in warnings:
            warnings.append(message)

    def rows(start: int = 1) -> Iterator[Row | Rejected]:
        rest = dropwhile(lambda line: line[0] < start, lines())
        return _rows(name, rest, dialect, warn if options.quoting is not False else _ignore)

    quick = None
    is_simple = dialect.separator in SEPARATORS and not (dialect.padded or hint)
    if is_simple and path.stat().st_size > regular.BLOCK:
        quick = regular.Regular(path, encoding, dialect.separator, dialect.quoting)
    table = grid_table(name, rows, options, detected, known, dialect.separator or usual, quick)
    table.resolved.encoding = encoding
    table.resolved.separator, table.resolved.quoting = dialect.separator, dialect.quoting
    if encoding == "cp1252" and not options.encoding:
        table.warn(
            "it is not UTF-8, and was read as Windows-1252. If wrongly, name its `encoding`."
        )
    warnings[:0] = table.warnings
    table.warnings = warnings
    return table


def _ignore(message: str) -> None:
    """For readings whose remarks nobody needs."""


def _rows(
    name: str, lines: Iterator[Line], dialect: _Dialect, warn: Callable[[str], None]
) -> Iterator[Row | Rejected]:
    again: list[Line] = []  # read ahead and put back; the next one last
    separator, most = dialect.separator, current_limits().columns
    blank = " \t\r\n\xa0\x1a" + separator

    def following() -> Line | None:
        return again.pop() if again else next(lines, None)

    while line := following():
        number, text = line[0], line[1].rstrip("\r\n")
        cells: list[str] | None
        if not text.strip(blank):
            continue
        if separator and len(text) > most and text.count(separator) >= most and '"' not in text:
            raise current_limits().exceeded("columns", f"{name}, line {number} has too many cells")
        if '"' not in text:
            cells = text.split(separator) if separator else [text]
        elif not dialect.quoting:
            cells = dialect.plain(text)
            if any(cell.startswith('"') and cell.count('"') == 1 for cell in cells):
                warn(f"line {number}: a quote is never closed. It was kept as text.")
        else:
            cells, rest = dialect.quoted(text)
            if rest is not None and _CLOSES.match(rest, 1):
                cells = _with_loose_quotes(text, dialect)
                if cells:
                    warn(f"line {number}: a quote is out of place. It was kept as text.")
            elif rest is not None:
                taken = [line]
                cells = _continued(taken, following, dialect, warn)
                if cells:
                    text = "".join(part for _, part in taken)
                else:
                    again += reversed(taken[1:])
            if not cells:
                problem = f"a quote is never closed, or is out of place. {_QUOTE_ADVICE}"
                yield Rejected(name, number, problem, content=printable(text))
                continue
            if not any(map(str.strip, cells)):
                continue
        if not text.isascii() and UNDECODED.search(text):
            problem = "the row has bytes that are not in the file's encoding. Name its `encoding`"
            yield Rejected(name, number, problem, content=printable(text))
            continue
        if dialect.padded:
            cells = [cell.strip(" ") for cell in cells]
        yield number, cells, len(text) + 8 * len(cells)


def _with_loose_quotes(text: str, dialect: _Dialect) -> list[str] | None:
    """A row such as `"Hi" he said,joy`, or one whose quotes are escaped with backslashes."""
    if '\\"' in text:
        cells, rest = dialect.quoted(text.replace('\\"', '""'))
        if rest is None and len(cells) == dialect.width:
            return cells
    cells = dialect.plain(text)
    return cells if len(cells) == dialect.width else None


def _continued(
    taken: list[Line],
    following: Callable[[], Line | None],
    dialect: _Dialect,
    warn: Callable[[str], None],
) -> list[str] | None:
    """The cells of a row that runs over several lines, which gather in `taken`."""
    room, rowlike = current_limits().row_length, 0
    while room > 0 and rowlike < 1000 and (line := following()):
        taken.append(line)
        room -= len(line[1])
        rowlike += dialect.width > 1 and len(dialect.plain(line[1])) == dialect.width
        if not _CLOSES.match(line[1]):
            continue
        _, rest = dialect.quoted('"' + line[1].rstrip("\r\n"))
        if rest is not None:
            if _CLOSES.match(rest, 1):
                return None
            continue  # the next cell runs on as well
        cells, rest = dialect.quoted("".join(text for _, text in taken).rstrip("\r\n"))
        if rest is not None or len(cells) < dialect.width or any(cells[dialect.width or 10**9 :]):
            return None
        lines = [dialect.plain(text.rstrip("\r\n")) for _, text in taken if text.strip()]
        if len(lines[0]) == len(lines[-1]) == dialect.width > 1:
            framing = _frames_rows(lines, dialect)
            if framing and not dialect.careful:
                return None
            if framing:
                warn(
                    f"lines {taken[0][0]} to {taken[-1][0]} are read as one row, as a quoted text "
                    "runs over them. If they are several rows, remove those quotes."
                )
        return cells
    return None


def _frames_rows(lines: list[list[str]], dialect: _Dialect) -> bool:
    """Whether two stray quotes frame whole rows: then a label or the like stands between them."""
    opened = next(at for at, cell in enumerate(lines[0]) if '"' in cell)
    inside = [*list(enumerate(lines[0]))[opened + 1 :], *enumerate(lines[-1][:opened])]
    inside += [cell for cells in lines[1:-1] for cell in enumerate(cells)]
    familiar = any(cell in dialect.seen for cell in inside if '"' not in cell[1])
    rowlike = sum(len(cells) == dialect.width for cells in lines)
    return familiar or rowlike > max(0.8 * len(lines), 2 if dialect.separator == "\t" else 6)


def _sniff(
    name: str, lines: Iterator[Line], options: ReaderOptions, separator: str | None, usual: str
) -> _Dialect:
    start, size = [], 0
    for line in lines:
        start.append(line)
        if (size := size + len(line[1])) > _SNIFFED:
            break
    wanted = set(map(column_key, options.columns or options.named_columns()))
    trials = [
        _trial(name, start, _Dialect(mark), wanted, options)
        for mark in (dict.fromkeys([usual, *SEPARATORS, ""]) if separator is None else [separator])
        if separator or any(mark in text for _, text in start[:HEAD_ROWS])
    ]
    if not trials:
        raise InputError(f"{name} is empty. Name a file with rows.")
    return max(trials, key=lambda trial: trial[0])[1]


def _trial(
    name: str, start: list[Line], dialect: _Dialect, wanted: set[str], options: ReaderOptions
) -> tuple[tuple[float, ...], _Dialect]:
    """How well a separator explains the start of a file, and the dialect that goes with it."""
    quoting = _uses_quoting(start, dialect) if options.quoting is None else options.quoting
    dialect = replace(dialect, quoting=quoting)
    found = list(islice(_rows(name, iter(start), dialect, _ignore), HEAD_ROWS))
    rows: list[list[str]] = [row[1] for row in found if not isinstance(row, Rejected)]
    if not rows:
        return (-1,), dialect
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda count: (widths[count] * (count > 1), count))
    keys = [set(map(column_key, cells[:1000])) for cells in rows[:30]]
    named = [(len(row & wanted), len(row & KNOWN_NAMES)) for row in keys]
    header = max(zip(named, rows, strict=False), key=lambda row: (row[0], len(row[1]) == width))[1]
    if any(max(named)) and len(header) > 1:
        width = len(header) if widths[len(header)] > 1 or len(rows) < 3 else width
    elif any(max(named)) and dialect.separator:
        return (0, 0, 0), dialect  # a header of one column: the separator is not in use
    steady = widths[width] / len(found) if dialect.separator else 0.6
    if options.columns:
        steady *= 1 if width == len(options.columns) else 0.7
    after = [cell for cells in rows if len(cells) == width for cell in cells[1:] if cell]
    padded = (
        bool(after) and all(cell.startswith(" ") for cell in header[1:] if cell) and len(header) > 1
    )
    padded = padded and sum(cell.startswith(" ") for cell in after) > len(after) / 2
    if padded and not any(max(named)) and not options.columns:
        steady *= 0.5  # commas in prose
    # Numbers with decimal commas are steady under the comma too; the rarer mark is the separator.
    rare = {"\t": 0.05, ";": 0.03}.get(dialect.separator, 0)
    score = *max(named), (steady + rare) * (width > 1 or not dialect.separator)
    quoted = (dialect.quoted(text.rstrip("\r\n")) for _, text in start[:5000] if '"' in text)
    whole = (cells for cells, rest in quoted if rest is None and len(cells) == width)
    careful = any(dialect.separator in cell for cells in whole for cell in cells)
    seen = frozenset(cell for cells in rows for cell in enumerate(cells[:50]) if cell[1].strip())
    return score, replace(dialect, width=width, padded=padded, careful=careful, seen=seen)


def _uses_quoting(start: list[Line], dialect: _Dialect) -> bool:
    """False where quotes stand in the text as no CSV writer would have left them."""
    if dialect.separator not in ("\t", "|", ""):
        return True
    if any("\tturn3" in text.lower() for _, text in start[:30]):  # EmoContext, unless saved again
        return any(re.search(r'\t"[^\t]*""[^\t]*"\t', text) for _, text in start)
    wrapped = loose = 0
    for _, text in start:
        if '"' in text:
            for cell in dialect.plain(text.rstrip("\r\n")):
                if '"' not in cell:
                    continue
                if cell[0] == '"' and dialect.quoted(cell)[1] is None:
                    wrapped += 1
                elif '"' in cell.replace('""', "").strip('"') or (
                    cell[0] != '"' and cell.count('"') == 2 and '""' not in cell
                ):
                    loose += 1
    return loose <= wrapped / 4
