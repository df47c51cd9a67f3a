"""What is known of labels besides their rows: the user's links, names, and unmarked words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from labelspace.arrays import Floats, Mask
from labelspace.labels.names import Embed, name_likeness, same_names
from labelspace.labels.records import Doubt, Link
from labelspace.labels.targets import LabelFinder, Targets

# By attribute and two taxonomies: how many of the second's words look like each of the first's
# labels, and have each of its own. An empty label is none.
Sightings = dict[tuple[str, str, str], Mapping[tuple[str, str], int]]


@dataclass(frozen=True)
class Hints:
    """Each method gives an array of (first's labels, second's labels)."""

    links: Mapping[str, Sequence[Link]] = field(default_factory=dict)  # by taxonomy
    use_names: bool = True
    embed: Embed | None = None
    of_regions: bool = False
    sightings: Sightings = field(default_factory=dict)

    def linked(self, first: Targets, second: Targets) -> Mask:
        """The pairs that the user declared to mean the same."""
        linked = np.zeros((len(first.names), len(second.names)), dtype=bool)
        for view, own, other in ((linked, first, second), (linked.T, second, first)):
            row, column = LabelFinder(own.names), LabelFinder(other.names)
            for link in self.links.get(own.taxonomy, ()):
                if (link.attribute, link.taxonomy) == (own.attribute, other.taxonomy):
                    pair = row(link.label), column(link.same_as)
                    if None not in pair:  # which is a label off the scale
                        view[pair] = True
        return linked

    def sighted(self, first: Targets, second: Targets) -> Floats:
        """`Sightings`, with one more column for the words that the second left unmarked."""
        counts = np.zeros((len(first.names), len(second.names) + 1))
        row, column = LabelFinder(first.names), LabelFinder(second.names)
        seen = self.sightings.get((first.attribute, first.taxonomy, second.taxonomy), {})
        for (ours, theirs), count in seen.items():
            if None not in (pair := (row(ours), column(theirs) if theirs else -1)):
                counts[pair] += count
        return counts

    def namesakes(self, first: Targets, second: Targets) -> Mask:
        return same_names(first.names, second.names) & self.use_names

    def likeness(self, first: Targets, second: Targets) -> Floats:
        """Of the labels' names and definitions."""
        return name_likeness(self._in_words(first), self._in_words(second), self.embed)

    def _in_words(self, targets: Targets) -> list[str]:
        stated = targets.declared.definitions
        return [": ".join(filter(None, (n * self.use_names, stated.get(n)))) for n in targets.names]


def contradiction(claims: Sequence[str]) -> Doubt:
    text = f"names or links suggest that {'; '.join(claims)}, but the samples speak against it"
    return Doubt(grade="good", text=f"{text}. If the samples mislead, write a rule.")
