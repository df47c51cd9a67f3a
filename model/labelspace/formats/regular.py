"""The quick way through a large CSV: Arrow parses it for as long as no line needs a decision."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from labelspace.config.text_files import UNDECODED, open_text
from labelspace.formats.table import CHUNK_BYTES, Chunk
from labelspace.limits import current_limits

BLOCK = 2**20  # characters that are parsed at once. A smaller file is read line by line.


@dataclass(frozen=True)
class Regular:
    """A regular line has a cell for each column, each bare or wholly quoted, and is no blank row
    and no second header."""

    path: Path
    encoding: str
    separator: str
    quoting: bool

    def chunks(
        self, schema: pa.Schema, header: list[str] | None, start: int, size: int
    ) -> Iterator[Chunk | None]:
        """From the line `start`. It ends with None if it gives up before the file does."""
        rows, most = schema.empty_table(), min(BLOCK, current_limits().row_length // 2)
        with open_text(self.path, self.encoding) as file:
            above = islice(iter(partial(file.readline, most), ""), start - 1)
            if not all(line.endswith("\n") for line in above):
                yield None
                return
            while text := file.read(most):
                text += (end := file.readline(most))
                if len(end) == most or (block := self._parse(text, schema, header)) is None:
                    yield None
                    return
                rows = pa.concat_tables([rows, block])
                while len(rows) >= size or rows.nbytes > CHUNK_BYTES:
                    taken, rows = rows[:size].combine_chunks(), rows[size:]
                    yield Chunk(taken, range(start, start + len(taken)))
                    start += len(taken)
        if len(rows):
            yield Chunk(rows.combine_chunks(), range(start, start + len(rows)))

    def _parse(self, text: str, schema: pa.Schema, header: list[str] | None) -> pa.Table | None:
        from pyarrow import csv

        if not text.isascii() and (UNDECODED.search(text) or "\ufeff" in text):
            return None
        data, mark = (text if text.endswith("\n") else text + "\n").encode(), self.separator
        bare = rf'[^"\r\n{re.escape(mark)}]*'
        cell = rf'(?:{bare}|"(?:[^"\r\n]|"")*")' if self.quoting else bare
        lines = rf"\A(?:{cell}(?:{re.escape(mark)}{cell})*\r?\n)*\z"
        if not pc.match_substring_regex(pa.scalar(data), lines).as_py():
            return None
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=schema.names
                ),
                csv.ParseOptions(delimiter=mark, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=schema),
            )
        except pa.ArrowInvalid:  # a row with too few or too many cells
            return None
        blank = table
        for name in schema.names:
            if len(blank):
                blank = blank.filter(pc.invert(pc.match_substring_regex(blank[name], r"[!-~\pL]")))
        repeated = table if header else table[:0]
        for name, title in zip(schema.names, header or (), strict=False):
            if len(repeated):
                repeated = repeated.filter(pc.equal(repeated[name], title))
        return None if len(blank) or len(repeated) else table
