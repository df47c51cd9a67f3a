"""A review as a spreadsheet, and the answers that a person has typed into it."""

from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
from pydantic import BaseModel, Field

from labelspace.config.documents import Text, validate
from labelspace.config.reader_options import ReaderOptions
from labelspace.config.spelling import fold
from labelspace.data.dataset import open_dataset
from labelspace.errors import InputError
from labelspace.formats.columns import as_text

NO_LABEL = "(none)"
KEY_PREFIX = "k"  # before a sample's fingerprint, which a spreadsheet might take for a number
SCHEMA = pa.schema(
    (name, {"row": pa.int64(), "probability": pa.float64()}.get(name, pa.string()))
    for name in (
        *("dataset", "id", "split", "sample", "row", "picked", "attribute", "original"),
        *("suggested", "probability", "alternatives", "key", "answer"),
    )
)


class Reply(BaseModel):
    """A row of the sheet. Its other columns are there for the person, and are not read."""

    dataset: Text
    id: Text
    split: Text | None = None
    row: int | None = Field(default=None, description="Its place in the dataset, from 1")
    picked: Literal["chosen", "random"] | None = None
    attribute: Text | None = Field(default=None, description="If the target has several")
    key: Text | None = Field(default=None, description="Stands for its sample, in any version")
    answer: Text | None = Field(
        default=None, description=f"A label, `{NO_LABEL}`, a rating's number, or null to skip"
    )


def no_label(names: Sequence[str]) -> str:
    """The answer that none of these labels fits. One of them may be called `(none)` itself."""
    answers = chain([NO_LABEL, "(no label)"], (f"(no label {n})" for n in count(2)))
    return next(each for each in answers if each not in map(str.lower, names))


def read_sheet(data: Any, encoding: str | None = None) -> list[Reply]:
    """From a file in any format that a dataset may have, or from a frame."""
    dataset, replies = open_dataset(data, ReaderOptions(sample=[], encoding=encoding)), []
    columns = {fold(name): name for name in dataset.schema.names}
    if lacking := [name for name in ("dataset", "id", "answer") if name not in columns]:
        raise InputError(
            f"The review has no column {lacking[0]!r}. Fill in the sheet that `review` wrote, "
            "and keep its header."
        )
    for batch in dataset.batches():
        if batch.rejected:
            raise InputError(f"A row of the review cannot be read: {batch.rejected[0]}")
        for line, row in zip(batch.lines, batch.table.to_pylist(), strict=True):
            cells = {key: _typed(row[columns[key]]) for key in Reply.model_fields if key in columns}
            if cells["answer"]:
                cells["picked"] = (cells.get("picked") or "").lower() or None
                replies.append(validate(Reply, cells, f"Line {line} of the review"))
    return replies


def has_answers(path: Path) -> bool:
    """Whether it is a review that someone has begun to fill in."""
    try:
        return bool(read_sheet(path))
    except InputError:  # it may be one that was saved in another encoding
        with path.open("rb") as file:
            start = file.read(4096).replace(b"\0", b"")
        return all(name in start for name in (b"dataset", b"alternatives", b"answer"))


def _typed(cell: object) -> str | None:
    return (as_text(cell) or "").strip() or None
