"""What one dataset's annotators did with the words that another's would have marked.

A label's spans alone cannot show that it has no counterpart, since some label is always the
nearest. Its lookalikes that stand unmarked in the other dataset's texts can.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import permutations

import numpy as np

from labelspace.config.project import Project
from labelspace.data.dataset import Dataset
from labelspace.formats.regions.documents import Annotation, Document
from labelspace.labels.hints import Sightings
from labelspace.modalities.fingerprints import Whole
from labelspace.progress import Progress
from labelspace.space.runtime.preparation import Preparer
from labelspace.space.words import Words, fit_tagger

_MOST_TAXONOMIES = 6  # each costs a pass over its words, and they are held together


def find_sightings(
    project: Project, datasets: Mapping[str, Dataset], prepare: Preparer, progress: Progress
) -> Sightings:
    found: Sightings = {}
    for attribute in project.attributes:
        members: dict[str, list[Dataset]] = defaultdict(list)
        for spec in (each for each in project.datasets if attribute in each.attributes):
            members[spec.taxonomy].append(datasets[spec.name])
        words = {
            name: Words.of(name, _documents(own, attribute), prepare, progress)
            for name, own in list(members.items())[: _MOST_TAXONOMIES * (len(members) > 1)]
        }
        taggers = {
            n: fit_tagger(w.states, w.labels) for n, w in words.items() if len({*w.labels}) > 1
        }
        for ours, theirs in permutations(taggers, 2):
            odds = taggers[ours].predict_proba(words[theirs].states)
            sure = np.flatnonzero(odds.max(axis=1) > 0.5)
            seen = taggers[ours].classes_[odds[sure].argmax(axis=1)]
            pairs = zip(seen, words[theirs].labels[sure], strict=True)
            found[attribute, ours, theirs] = Counter(pair for pair in pairs if pair[0])
    return found


def _documents(datasets: list[Dataset], attribute: str) -> Iterator[Document]:
    """Those outside the test splits, with their labels as the fit has them."""
    for batch in (batch for each in datasets for batch in each.batches()):
        spans: dict[Whole, list[Annotation]] = defaultdict(list)
        for span, labels in zip(batch.samples, batch.labels[attribute], strict=True):
            spans[span.whole] += [Annotation(label, list(span.edges)) for label in labels[:1]]
        for whole in batch.documents:
            if whole.document and whole.split != "test":
                yield replace(whole.document, annotations=spans[whole])
