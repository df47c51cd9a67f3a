"""A space with its stored rules, whose revision counts every change and so never goes back."""

import copy
from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeInt, ValidationError

from labelspace.errors import InputError
from labelspace.folders import write_whole
from labelspace.space.edits.stored_rules import StoredRule
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Record

EDITS_FILE = "edits.json"


class Edits(Record):
    """A stored format: add to it, never change it. A space that has no edit has no such file."""

    count: NonNegativeInt = 0  # revisions that are no longer, or never were, among the additions
    rules: list[StoredRule] = Field(default_factory=list)


class EditedSpace(FrozenSpace):
    edits = Edits()

    @classmethod
    def load(cls, folder: str | Path, *, threads: int | None = None) -> Self:
        space = super().load(folder, threads=threads)
        if (path := space.folder / EDITS_FILE).exists():
            try:
                space.edits = Edits.model_validate_json(path.read_bytes())
            except ValidationError as error:
                raise InputError(f"{path} is damaged. Restore the space from a copy.") from error
        return space

    def save(self, folder: str | Path) -> None:
        super().save(folder)
        if self.edits.count:
            write_whole(Path(folder) / EDITS_FILE, self.edits.model_dump_json().encode())

    @property
    def revision(self) -> int:
        return super().revision + self.edits.count

    def with_edits(self, edits: Edits) -> Self:
        view = copy.copy(self)
        view.edits = edits
        return view
