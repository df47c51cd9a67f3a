"""Write rows to a file: whole, or not at all."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import pyarrow as pa

from labelspace.errors import InputError
from labelspace.folders import scratch_beside
from labelspace.formats.base import Writer
from labelspace.formats.registry import formats
from labelspace.formats.table import Rejected, printable, text_schema

_WRITERS = {each.suffixes[0]: each.writer for each in formats().values() if each.writer}
OUTPUT_SUFFIXES = tuple(sorted(_WRITERS))


def check_output(path: Path) -> None:
    """Refuse an output that cannot be written, before any work is spent on it."""
    if path.suffix.lower() not in OUTPUT_SUFFIXES:
        known = f"{', '.join(OUTPUT_SUFFIXES[:-1])} or {OUTPUT_SUFFIXES[-1]}"
        raise InputError(f"Cannot write {path.name}. End its name in {known}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")


def rejected_path(output: Path) -> Path:
    return Path(f"{output}.rejected.csv")


class RowWriter:
    """A context manager. `path` and `path.rejected.csv` appear only when its block succeeds."""

    def __init__(
        self, path: str | Path, *, exact: bool = False, metadata: dict[str, str] | None = None
    ) -> None:
        self.path, self._metadata = Path(path), metadata
        check_output(self.path)
        self.rejected_path = rejected_path(self.path)
        self.written = self.rejected = 0
        self.first_rejected: Rejected | None = None
        self._exact = exact
        self._cleanup = ExitStack()
        self._rows: Writer
        self._rejects: Writer | None = None

    @property
    def escaped(self) -> int:
        """Cells that got an apostrophe, as a spreadsheet would have run them."""
        return self._rows.escaped

    def __enter__(self) -> Self:
        try:
            scratch = self._cleanup.enter_context(scratch_beside(self.path))
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. Choose another folder."
            ) from None
        self._partial, self._partial_rejects = scratch / "rows", scratch / "rejected"
        self._rows = _WRITERS[self.path.suffix.lower()](self._partial, self._exact, self._metadata)
        return self

    def write(self, table: pa.Table) -> None:
        self._rows.write(table)
        self.written += table.num_rows

    def reject(self, rows: Iterable[Rejected]) -> None:
        if not (rows := list(rows)):
            return
        schema = text_schema(["file", "line", "id", "reason", "content"])
        cells = {name: [printable(str(getattr(r, name))) for r in rows] for name in schema.names}
        self._rejects = self._rejects or _WRITERS[".csv"](self._partial_rejects, self._exact)
        self._rejects.write(pa.table(cells, schema))
        self.rejected += len(rows)
        self.first_rejected = self.first_rejected or rows[0]

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            for sink in filter(None, (self._rows, self._rejects)):
                sink.close(complete=not failure)
            if failure:
                return
            if self._rejects:
                self._partial_rejects.replace(self.rejected_path)
            else:
                self.rejected_path.unlink(missing_ok=True)  # an earlier run's would mislead
            self._partial.replace(self.path)
