"""What the data cannot settle about a pair of taxonomies, in words."""

from collections.abc import Sequence

import numpy as np

from labelspace.space.labels.targets import Floats, Mask
from labelspace.space.manifest import Doubt
from labelspace.space.translate.estimation.tables import Tables
from labelspace.space.translate.links import Named

_OTHER_DOMAIN = 0.25  # the usual overlap below which the datasets hardly look alike
_OTHER_RATERS = 0.85  # and below which they come from different sources
_LITTLE_SKILL, _SETTLED_SKILL = 0.15, 0.6  # of the labels' entropy
_ENOUGH_SHARED = 100
_MOST_ABSTAINING, _NEARLY_ALL = 0.6, 0.9
_INDEPENDENT = 0.05  # of the lesser entropy: what one label must say of the other
_CONTRADICTED = 0.1  # the share of a label's rows that its namesake must get, one way or the other
_DECLARE = "Declare some labels the `same`, or `review` some rows"


def of_tables(named: Sequence[Named], tables: Tables, equal: Mask, linked: Mask) -> list[Doubt]:
    """`equal` marks the pairs of labels with one name."""
    found = []
    if tables.usual_overlap < _OTHER_DOMAIN and not tables.shared:
        text = "their samples are easily told apart, so a counterpart may be a chance likeness"
        found.append(Doubt(grade="weak", text=f"{text}. {_DECLARE}, and read the crosswalk."))
    if tables.shared < _ENOUGH_SHARED and tables.skill < _LITTLE_SKILL:
        text = "the samples say too little to show how the labels go together"
        found.append(Doubt(grade="weak", text=f"{text}. {_DECLARE}."))
    elif tables.shared < _ENOUGH_SHARED and tables.skill < _SETTLED_SKILL:
        text = (
            "the labels overlap, and the expected accuracy holds only if both datasets' raters "
            f"would read a sample alike. Review {_ENOUGH_SHARED} rows to measure that."
        )
        apart = tables.usual_overlap < _OTHER_RATERS
        found.append(Doubt(grade="weak" if apart else "good", text=text))
    forth, back = ((1 - each.missing[:, None]) * each.alone for each in (tables.forth, tables.back))
    denied = np.argwhere((equal | linked) & (np.maximum(forth, back.T) < _CONTRADICTED))
    if len(denied):
        pairs = (f"{named[0][1][a]!r} and {named[1][1][b]!r}" for a, b in denied[:8])
        found.append(contradiction([f"{pair} mean the same" for pair in pairs]))
    return found


def of_outcome(named: Sequence[Named], joint: Floats, abstaining: Sequence[float]) -> list[Doubt]:
    """`joint` is the share of the first's rows for each pair of labels."""
    if (least := min(abstaining)) > _MOST_ABSTAINING:
        text = (
            f"a merge would give no label to {least:.0%} of the rows or more, either way. "
            "Check that both label the same thing, or write rules."
        )
        return [Doubt(grade="do-not-use" if least > _NEARLY_ALL else "weak", text=text)]
    joint = joint / joint.sum()
    first, second, both = (
        -(each * np.log(each + 1e-300)).sum() for each in (joint.sum(1), joint.sum(0), joint)
    )
    if first + second - both < _INDEPENDENT * min(first, second):
        text = (
            f"a label of {named[0][0]!r} says next to nothing about {named[1][0]!r}. If they "
            f"describe different things, give each its own attribute. If not: {_DECLARE.lower()}."
        )
        return [Doubt(grade="do-not-use", text=text)]
    return []


def contradiction(claims: Sequence[str]) -> Doubt:
    text = f"names or links suggest that {'; '.join(claims)}, but the samples speak against it"
    return Doubt(grade="good", text=f"{text}. If the samples mislead, write a rule.")
