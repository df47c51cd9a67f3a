"""What a table's columns were taken for when it was stored. A stored format: only add to it."""

from pydantic import BaseModel

from labelspace.config.reader_options import LabelLayout


class Roles(BaseModel):
    modality: str | None
    sample: list[str]
    sure: bool  # whether the choice of `sample` was beyond doubt
    id: str | None
    split: str | None
    decimal: str | None
    label_layouts: dict[str, LabelLayout]  # by their columns, joined with commas
    day_first: bool | None = None
    splitless: list[str] = []  # values of `split` that mean none, and do not reject their rows
    # By column, cells whose reading is settled: the items of a list, or None for plain text.
    label_cells: dict[str, dict[str, list[str] | None]] = {}
