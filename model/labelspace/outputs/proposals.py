"""Spans of the classes that a dataset never annotated, as the datasets that do would mark them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from labelspace.formats.regions.documents import Annotation, Document
from labelspace.outputs.records import Coverage
from labelspace.progress import Progress
from labelspace.space.loaded import FrozenSpace
from labelspace.space.runtime.preparation import Preparer
from labelspace.space.words import AT_ONCE, Words, fit_tagger, label_at, word_states, words_of

_FEWEST_WORDS = 10  # of a class


class Proposer:
    """For each class, a tagger says of each word whether it is in a span of that class."""

    def __init__(
        self,
        space: FrozenSpace,
        documents_of: Callable[[str], Iterable[Document]],
        coverage: Mapping[str, Coverage],
        progress: Progress,
    ) -> None:
        self._prepare = Preparer(space.manifest.inputs, space.folder)
        self._taggers: dict[str, Any] = {}
        self.warnings: list[str] = []
        wanted = dict.fromkeys(name for each in coverage.values() for name in each.unannotated)
        words = {
            name: Words.of(name, documents_of(name), self._prepare, progress)
            for name, each in coverage.items()
            if wanted.keys() & each.annotates
        }
        for label in wanted:
            own = [each for name, each in words.items() if label in coverage[name].annotates]
            marked = np.concatenate([each.labels == label for each in own])
            if min(marked.sum(), len(marked) - marked.sum()) < _FEWEST_WORDS:
                self.warnings.append(f"{label} has too few examples, so none was proposed.")
            else:
                self._taggers[label] = fit_tagger(np.concatenate([e.states for e in own]), marked)

    def add(self, documents: Sequence[Document], classes: Sequence[str]) -> None:
        """To each one's annotations. No proposal touches a span that is there."""
        known = [label for label in classes if label in self._taggers]
        for start in range(0, len(documents) * bool(known), AT_ONCE):
            states = word_states(some := documents[start : start + AT_ONCE], self._prepare)
            each_class = [self._taggers[label].predict_proba(states)[:, 1] for label in known]
            each_word = iter(np.column_stack(each_class))
            for document in some:
                likely = [
                    (odds.max() > 0.5 and label_at(document, word) is None, odds, word)
                    for word, odds in zip(words_of(document), each_word, strict=False)
                ]
                for at, run in groupby(likely, lambda e: int(e[1].argmax()) if e[0] else -1):
                    _, odds, places = zip(*run, strict=True)
                    sure = round(float(np.mean(odds, axis=0)[at]), 3)
                    fields = {"proposed": True, "probability": sure}
                    span = Annotation(known[at], [places[0][0], places[-1][1]], fields)
                    document.annotations += [span] * (at >= 0)
                document.annotations.sort(key=lambda each: each.place)
