"""Whether two labels are the same, one holds the other, or they overlap, and how sure that is."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from labelspace.arrays import Floats, Indices
from labelspace.labels.constraints import contained, under
from labelspace.translation.table import Table

Relation = Literal["same", "broader", "narrower", "overlaps"]
RELATIONS: tuple[Relation, ...] = ("same", "broader", "narrower", "overlaps")


@dataclass(frozen=True)
class Related:
    """Each is (source labels, target labels)."""

    kind: Indices  # into RELATIONS, or -1 for a pair that does not correspond
    confidence: Floats


def relate(table: Table) -> Related:
    """A label with one counterpart lies within it. Ranges and parents say so exactly."""
    source, target, period = table.source.layer, table.target.layer, table.source.period
    if source.ranges and target.ranges:
        kind = ~contained(source, target, period) + 2 * ~contained(target, source, period).T
        return Related(np.where(table.possible, kind, -1), np.ones(kind.shape))
    related, confidence = table.related, table.linked.copy()
    kind = np.zeros(related.shape, int)
    absent = np.log1p(-table.linked.clip(0, 1 - 1e-9))
    for axis, step in ((1, 1), (0, 2)):
        several = related.sum(axis=axis, keepdims=True) > 1
        no_other = np.exp(absent.sum(axis=axis, keepdims=True) - absent)
        kind += step * several
        confidence *= np.where(several, 1 - no_other, no_other)
    kind[~related] = -1
    declared = {"narrower": under(source, target), "broader": under(target, source).T}
    for relation, pairs in declared.items():
        kind[pairs & related], confidence[pairs & related] = RELATIONS.index(relation), 1
    return Related(kind, confidence)
