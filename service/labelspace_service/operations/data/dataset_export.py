"""Giving a stored dataset back, with its samples."""

from pathlib import Path

from pydantic import BaseModel, Field

from labelspace.data.stored_copy import load_dataset
from labelspace.packing import pack_dataset
from labelspace_service.operations.data.datasets import show_dataset
from labelspace_service.operations.records import Format
from labelspace_service.store.store import Store


class ExportOptions(BaseModel):
    format: Format = Field(default="csv", description="Of the table in the zip")
    exact: bool = Field(default=False, description="In a CSV, leave formulas unguarded")


class Exported(BaseModel):
    dataset: str
    output: str
    written: int
    rejected: int


def export_dataset(store: Store, key: str, target: Path, options: ExportOptions) -> Exported:
    dataset = load_dataset(store.artefacts.path("datasets", show_dataset(store, key).id))
    written, rejected = pack_dataset(dataset, target, options.format, exact=options.exact)
    return Exported(dataset=key, output=str(target), written=written, rejected=rejected)
