"""The reader options that were detected in a table, in the form that a stored dataset keeps.

A reader takes what is filled in here, and detects only the rest.
"""

from pydantic import BaseModel

from labelspace.config.reader_options import LabelLayout


class Roles(BaseModel):
    """What each column was taken for."""

    modality: str | None
    sample: list[str]
    sure: bool  # whether the choice of `sample` was beyond doubt
    id: str | None
    split: str | None
    decimal: str | None
    label_layouts: dict[str, LabelLayout]  # by their columns, joined with commas


class Resolved(BaseModel):
    file: str = ""  # its path within the dataset
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None  # "" where the file has one column
    quoting: bool | None = None
    sheet: str | None = None
    title_rows: int = 0
    has_header: bool | None = None
    columns: list[str] = []
    roles: Roles | None = None
