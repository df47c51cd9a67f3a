"""The answers that a space keeps, and the rows that they belong to."""

from typing import Any

import numpy as np

from labelspace.arrays import Floats, Mask
from labelspace.data.batch import Batch
from labelspace.modalities.fingerprints import fingerprint
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Answer


def in_force(space: FrozenSpace, to: str | None) -> list[Answer]:
    """The last word on each row."""
    every = (answer for review in space.reviews if review.to == to for answer in review.answers)
    return list({(each.dataset, each.row, each.attribute): each for each in every}.values())


def rating_targets(space: FrozenSpace) -> dict[str, tuple[str, str]]:
    """Each rating's attribute and name, by what a review calls it."""
    return {f"{a}.{name}": (a, name) for a in space.axes for name in space.scales(a)}


def print_of(sample: Any) -> str:
    return fingerprint(sample).hex()


class Answers:
    """For each answered row, its ratings and the labels of `to` that agree. A union also obeys the
    answers that were given in the taxonomies that it joins.

    A row is known again by its id and its sample, in whichever file it comes.
    """

    def __init__(self, space: FrozenSpace, taxonomy: str | None, to: str | None) -> None:
        self._agreeing: dict[tuple[str, str], dict[str, Mask]] = {}
        self._ratings = {
            target: {(a.id, a.fingerprint): a.value for a in answers if a.taxonomy == taxonomy}
            for name, target in rating_targets(space).items()
            if (answers := in_force(space, name))
        }
        for attribute in space.taxonomy(to).attributes if to else ():
            target = space.taxonomy(to or "")
            members = target.members(attribute) if target.origin == "union" else {}
            members[target.name] = list(target.layer(attribute).names)
            cells = members.get(taxonomy or "", members[target.name])
            compatible = np.array([each is not None for each in cells])
            for name, labels in members.items():
                for each in in_force(space, name):
                    if (each.taxonomy, each.attribute) == (taxonomy, attribute):
                        own = np.array([label == each.label for label in labels])
                        own &= compatible | (each.label is not None)
                        known = self._agreeing.setdefault((attribute, each.id), {})
                        both = own & known.get(each.fingerprint, own)
                        known[each.fingerprint] = both if both.any() else own

    def of(self, attribute: str, batch: Batch) -> dict[int, Mask]:
        found = {}
        for row, id in enumerate(batch.ids if self._agreeing and batch.samples is not None else ()):
            known = self._agreeing.get((attribute, id))
            if known and (own := print_of(batch.samples[row])) in known:
                found[row] = known[own]
        return found

    def with_ratings(
        self, attribute: str, batch: Batch, given: dict[str, Floats]
    ) -> dict[str, Floats]:
        """`given`, with the answers in its gaps."""
        for (own, name), known in self._ratings.items():
            if own == attribute and known and batch.samples is not None:
                ids, answered = {id for id, _ in known}, np.full(len(batch), np.nan)
                for row, id in enumerate(batch.ids):
                    if id in ids:
                        answered[row] = known.get((id, print_of(batch.samples[row])), np.nan)
                values = given.get(name, answered)
                given = given | {name: np.where(np.isnan(values), answered, values)}
        return given


def overruled_warning(rows: int) -> str:
    return (
        f"A review's answer goes against a rule in {rows:,} of the rows. The answer stands for its "
        "own row, and the rule for all the others."
    )
