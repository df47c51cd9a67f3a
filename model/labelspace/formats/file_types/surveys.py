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
from labelspace.formats.base import File, Format
from labelspace.formats.columns import as_text
from labelspace.formats.table import Row, Table, text_table
from labelspace.limits import current_limits

# A compressed file is read from its start for each block, so blocks are large.
_BLOCK_CELLS = 2_000_000
_TRIAL = """import sys, pyreadstat
pyreadstat.read_sav(sys.argv[1], metadataonly=True, output_format="dict")
"""


def _is_spss(file: File) -> bool:
    return file.start.startswith((b"$FL2@(#)", b"$FL3@(#)"))


def _is_stata(file: File) -> bool:
    """Before version 13, it starts with its version, its byte order, and a 1."""
    return re.match(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", file.start) is not None


def _check_spss_header(path: Path, name: str) -> None:
    """Some damaged headers crash the library, and would end a server: another process tries it."""
    command = [sys.executable, "-P", "-c", _TRIAL, str(path)]
    trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if trial.returncode not in (0, 1):  # 1 is an ordinary error, which reading will explain
        raise InputError(f"{name} is a damaged SPSS file. Save it again, or as CSV.")


def _read(file: File, kind: str) -> list[Table]:
    """`kind` is `sav` or `dta`. Values that the file declares missing are empty cells."""
    path, name, encoding = file.path, file.name, file.options.encoding
    require("formats", f"Reading {name}", "pyreadstat")
    if kind == "sav":
        _check_spss_header(path, name)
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

    table = text_table(name, columns, rows, {"format": kind})
    table.label_names = {
        column: {as_text(code): str(label) for code, label in names.items()}
        for column, names in about.variable_value_labels.items()
    }
    return [table]


FORMATS = [
    Format("sav", (".sav", ".zsav"), partial(_read, kind="sav"), _is_spss),
    Format("dta", (".dta",), partial(_read, kind="dta"), _is_stata),
]
