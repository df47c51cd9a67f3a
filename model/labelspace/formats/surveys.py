"""SPSS and Stata files. Cells keep their codes, and value labels name those."""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from labelspace.errors import InputError
from labelspace.extras import require
from labelspace.formats.columns import as_text
from labelspace.formats.table import Row, Table, in_chunks, text_schema, text_table
from labelspace.limits import current_limits

# A compressed file is read from its start for each block, so blocks are large.
_BLOCK_CELLS = 2_000_000
_TRIAL = """import sys, pyreadstat
pyreadstat.read_sav(sys.argv[1], metadataonly=True, output_format="dict")
"""


def survey_format(start: bytes) -> str | None:
    if start.startswith((b"$FL2@(#)", b"$FL3@(#)")):
        return "sav"
    before_13 = re.match(rb"[\x66-\x73][\x01\x02]\x01", start)  # version, byte order, then a 1
    return "dta" if start.startswith(b"<stata_dta>") or before_13 else None


def check_spss_header(path: Path, name: str) -> None:
    """Some damaged headers crash the library, and would end a server: another process tries it."""
    command = [sys.executable, "-P", "-c", _TRIAL, str(path)]
    trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if trial.returncode not in (0, 1):  # 1 is an ordinary error, which reading will explain
        raise InputError(f"{name} is a damaged SPSS file. Save it again, or as CSV.")


def read_survey(path: Path, name: str, kind: str, encoding: str | None) -> Table:
    """`kind` is `sav` or `dta`. Values that the file declares missing are empty cells."""
    require("formats", f"Reading {name}", "pyreadstat")
    import pyreadstat  # slow to import

    def read(**part: Any) -> tuple[Any, Any]:
        reader = pyreadstat.read_sav if kind == "sav" else pyreadstat.read_dta
        try:
            return reader(path, output_format="dict", encoding=encoding, **part)
        except (
            pyreadstat.ReadstatError,
            pyreadstat.PyreadstatError,
            ValueError,
            OverflowError,
        ) as error:
            program = "SPSS" if kind == "sav" else "Stata"
            raise InputError(
                f"{name} cannot be read as a file of {program} ({error}). "
                "Save it again, or as CSV; if its text is in a rare `encoding`, name that."
            ) from None

    about, limits = read(metadataonly=True)[1], current_limits()
    columns: list[str] = about.column_names
    if len(columns) > limits.columns:
        raise limits.exceeded("columns", f"{name} has {len(columns):,} columns")
    if not columns:
        raise InputError(f"{name} has no variables. Name a file with rows.")

    def rows() -> Iterator[Row]:
        done, wanted = 0, 1000  # few at first: most passes need only the first rows
        while True:
            block = read(row_offset=done, row_limit=wanted)[0]
            count = len(block[columns[0]])
            for number, row in enumerate(zip(*map(block.get, columns), strict=True), done + 1):
                cells = list(map(as_text, row))
                yield number, cells, sum(map(len, cells)) + 8 * len(cells)
            if count < wanted:
                return
            done, wanted = done + count, max(1, _BLOCK_CELLS // len(columns))

    schema = text_schema(columns)
    build = partial(text_table, schema=schema)
    table = Table(name, schema, lambda size: in_chunks(rows(), size, build), {"format": kind})
    table.label_names = {
        column: {as_text(code): str(label) for code, label in names.items()}
        for column, names in about.variable_value_labels.items()
    }
    return table
