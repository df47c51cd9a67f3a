"""What a merge makes of each label's rows, where a crosswalk only says what to expect."""

from collections import Counter, defaultdict
from itertools import chain, islice
from math import ceil

from pydantic import BaseModel

from labelspace.outputs.relabelling import Labelling
from labelspace_service.operations.catalogue.spaces import open_space
from labelspace_service.operations.rows.merging import open_members
from labelspace_service.store.store import Store

_MOST_ROWS = 20_000  # a request waits for them
_BATCH_ROWS = 128


class Outcomes(BaseModel):
    rows: int
    labels: dict[str, int]
    abstained: int


class MergeCounts(BaseModel):
    total: int
    """The rows of the taxonomy's datasets."""
    whole: bool
    """False where they are so many that only an evenly spread part was counted."""
    attributes: dict[str, dict[str, Outcomes]]
    """By the rows' own label. One with several counts under each."""


def count_merge(store: Store, reference: str, source: str, target: str) -> MergeCounts:
    stored = open_space(store, reference)
    space = stored.space
    relabeller = Labelling(space, {"to": target, "force": True}, taxonomy=source).relabeller
    datasets = [each.dataset for each in open_members(store, stored) if each.taxonomy == source]
    total = sum(dataset.count() for dataset in datasets)
    batches = chain.from_iterable(space.aligned(each).batches(_BATCH_ROWS) for each in datasets)
    counts: dict[str, dict[str, Counter[str | None]]] = {
        attribute: defaultdict(Counter) for attribute in space.taxonomy(target).attributes
    }
    for chunk in map(relabeller, islice(batches, 0, None, ceil(total / _MOST_ROWS) or 1)):
        for attribute in counts.keys() & chunk.batch.labels.keys():
            layer, given = space.gaussians(source, attribute), chunk.added[f"{attribute}_label"]
            for own, label in zip(chunk.batch.labels[attribute], given.to_pylist(), strict=True):
                for position in set(layer.positions(own, source)):
                    counts[attribute][layer.names[position]][label] += 1
    return MergeCounts(
        total=total,
        whole=total <= _MOST_ROWS,
        attributes={
            attribute: {name: _outcomes(each) for name, each in by_label.items()}
            for attribute, by_label in counts.items()
        },
    )


def _outcomes(counts: Counter[str | None]) -> Outcomes:
    labels = {name: count for name, count in counts.items() if name is not None}
    return Outcomes(rows=counts.total(), labels=labels, abstained=counts[None])
