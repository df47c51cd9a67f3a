"""What the data cannot settle about a pair of taxonomies, in words."""

from collections.abc import Sequence

import numpy as np
import scipy

from labelspace.arrays import Mask
from labelspace.labels.hints import contradiction
from labelspace.labels.records import Doubt
from labelspace.translation.table import Table

_OTHER_STYLE = 0.5  # the gap from which two datasets differ as much in style as labels do
_LITTLE_SKILL, _SETTLED_SKILL = 0.15, 0.6  # of the labels' entropy
_ENOUGH_SHARED = 100
_UNSURE, _MANY = 0.2, 0.2  # a doubt about having a counterpart, and the share of rows with one
_MOST_ABSTAINING = 0.6
_INDEPENDENT = 0.05  # of the lesser entropy: what one label must say of the other
_NAMED = 6
_DECLARE = "Declare some labels the `same`, or `review` some rows"


def of_match(table: Table, gap: float, shared: int) -> list[Doubt]:
    found, skill = [], min(table.source.skill, table.target.skill)
    if gap > _OTHER_STYLE and not shared and table.related.any():
        text = "their samples differ much in style, so a counterpart may be a chance likeness"
        found.append(Doubt(grade="weak", text=f"{text}. {_DECLARE}, and read the crosswalk."))
    if shared < _ENOUGH_SHARED and skill < _LITTLE_SKILL:
        text = "the samples say too little to show how the labels go together"
        found.append(Doubt(grade="weak", text=f"{text}. {_DECLARE}."))
    elif shared < _ENOUGH_SHARED and skill < _SETTLED_SKILL:
        text = (
            "the labels overlap, and the expected accuracy holds only if both datasets' raters "
            f"would read a sample alike. Review {_ENOUGH_SHARED} rows to measure that."
        )
        found.append(Doubt(grade="weak" if gap > _OTHER_STYLE else "good", text=text))
    none = np.append(table.missing, table.unmatched)
    doubt = np.minimum(none, 1 - none)
    if len(unsure := np.argsort(-doubt)[: (doubt > _UNSURE).sum()]):
        names = [*table.source.names, *table.target.names]
        listed = ", ".join(repr(names[at]) for at in unsure[:_NAMED])
        listed += f" and {len(unsure) - _NAMED} more" * (len(unsure) > _NAMED)
        rows = np.append(table.source.prior, table.target.prior)[unsure].sum() / 2
        text = f"the data leaves open whether there is a counterpart for {listed}. {_DECLARE}."
        found.append(Doubt(grade="weak" if rows > _MANY else "good", text=text))
    return found


def of_names(table: Table, suggested: Mask) -> list[Doubt]:
    """`suggested` marks the pairs that have one name, or a link."""
    share = np.maximum(table.shares, table.reversed().shares.T)
    denied = np.argwhere(suggested & (~table.related | (share < 0.1)))[:_NAMED]
    pairs = [f"{table.source.names[a]!r} and {table.target.names[b]!r}" for a, b in denied]
    return [contradiction([f"{pair} mean the same" for pair in pairs])] if pairs else []


def of_outcome(
    names: Sequence[str], table: Table, abstaining: Sequence[float], *, is_plain: bool
) -> list[Doubt]:
    if (least := min(abstaining)) > _MOST_ABSTAINING:
        text = (
            f"they have little in common: a merge into either gives no label to {least:.0%} of the "
            "other's rows or more. Merge them into their union, or write rules."
        )
        return [Doubt(grade="weak", text=text)]
    joint = (table.source.prior * (1 - table.missing))[:, None] * table.shares + 1e-300
    joint /= joint.sum()
    first, second, both = (scipy.special.entr(e).sum() for e in (joint.sum(1), joint.sum(0), joint))
    # Where a single pair corresponds, neither label has anything left to say.
    if min(first, second) > 0.2 and first + second - both < _INDEPENDENT * min(first, second):
        text = (
            f"a label of {names[0]!r} says next to nothing about {names[1]!r}. If they "
            f"describe different things, give each its own attribute. If not: {_DECLARE.lower()}."
        )
        return [Doubt(grade="weak" if is_plain else "do-not-use", text=text)]
    return []
