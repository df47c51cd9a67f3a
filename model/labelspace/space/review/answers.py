"""The answers that a space keeps, and the rows that they belong to."""

from typing import Any

from labelspace.data.dataset import Batch
from labelspace.data.inspect.duplicates import fingerprint
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Answer


def in_force(space: FrozenSpace, to: str | None) -> list[Answer]:
    """The last word on each row."""
    every = (answer for review in space.reviews if review.to == to for answer in review.answers)
    return list({(each.dataset, each.row, each.attribute): each for each in every}.values())


def print_of(sample: Any) -> str:
    return fingerprint(sample).hex()


class Answers:
    """A row is known again by its id and its sample, in whichever file it comes."""

    def __init__(self, space: FrozenSpace, taxonomy: str | None, to: str | None) -> None:
        self._labels: dict[tuple[str, str], dict[str, str | None]] = {}
        for each in (answer for answer in in_force(space, to) if answer.taxonomy == taxonomy):
            self._labels.setdefault((each.attribute, each.id), {})[each.fingerprint] = each.label

    def of(self, attribute: str, batch: Batch) -> dict[int, str | None]:
        found = {}
        for row, id in enumerate(batch.ids if self._labels and batch.samples is not None else ()):
            known = self._labels.get((attribute, id))
            if known and (own := print_of(batch.samples[row])) in known:
                found[row] = known[own]
        return found
