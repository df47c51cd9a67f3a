"""The pairs of labels that the user declared to mean the same."""

from collections.abc import Mapping, Sequence

import numpy as np

from labelspace.space.labels.targets import LabelFinder, Mask
from labelspace.space.manifest import Link

Named = tuple[str, Sequence[str]]  # a taxonomy, and its labels for one attribute


def linked_labels(
    links: Mapping[str, Sequence[Link]], attribute: str, source: Named, target: Named
) -> Mask:
    """(source labels, target labels). `links` holds each taxonomy's own."""
    linked = np.zeros((len(source[1]), len(target[1])), dtype=bool)
    for view, (name, ours), (other, theirs) in (
        (linked, source, target),
        (linked.T, target, source),
    ):
        row, column = LabelFinder(ours), LabelFinder(theirs)
        for link in links.get(name, ()):
            if (link.attribute, link.taxonomy) == (attribute, other):
                view[row(link.label), column(link.same_as)] = True
    return linked
