"""Spans of the classes that a dataset never annotated, as the datasets that do would mark them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from labelspace.arrays import Numbers
from labelspace.extras import require
from labelspace.formats.regions.documents import Annotation, Document
from labelspace.formats.regions.tags import token_places
from labelspace.modalities.fingerprints import Region, Whole
from labelspace.outputs.records import Coverage
from labelspace.progress import Progress
from labelspace.space.loaded import FrozenSpace
from labelspace.space.runtime.preparation import Preparer

_MOST_WORDS = 60_000  # of a dataset, to learn from
_FEWEST_WORDS = 10  # of a class
_AT_ONCE = 128  # documents
_PENALTY = 30.0

Words = list[tuple[int, int]]


class Proposer:
    """For each class, a logistic regression on each word's state says whether it is in one."""

    def __init__(self, space: FrozenSpace, progress: Progress) -> None:
        self._prepare, self._progress = Preparer(space.manifest.inputs, space.folder), progress
        self._taggers: dict[str, Any] = {}
        self.warnings: list[str] = []

    def fit(
        self,
        documents_of: Callable[[str], Iterable[Document]],
        coverage: Mapping[str, Coverage],
        classes: Sequence[str],
    ) -> None:
        require("fit", "Proposing spans", "sklearn")
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        wanted = [c for c in classes if any(c in each.unannotated for each in coverage.values())]
        teachers = [name for name, each in coverage.items() if {*wanted} & {*each.annotates}]
        read = {name: self._examples(name, documents_of(name)) for name in teachers}
        for label in wanted:
            own = [read[name] for name in teachers if label in coverage[name].annotates]
            marked = np.concatenate([labels == label for _, labels in own] or [[]])
            if min(marked.sum(), len(marked) - marked.sum()) < _FEWEST_WORDS:
                self.warnings.append(f"{label} has too few examples, so none was proposed.")
                continue
            tagger = make_pipeline(StandardScaler(), LogisticRegression(C=1 / _PENALTY, tol=1e-3))
            self._taggers[label] = tagger.fit(np.concatenate([each for each, _ in own]), marked)

    def _examples(self, name: str, documents: Iterable[Document]) -> tuple[Numbers, Any]:
        """Words' states and labels. Past the limit, a seeded choice of the documents."""
        every, chosen, count = list(documents), [], 0
        for at in np.random.default_rng(0).permutation(len(every)):
            if count < _MOST_WORDS:
                chosen.append(every[at])
                count += len(_words(every[at]))
        states, labels = [], []
        for start in range(0, len(chosen), _AT_ONCE):
            self._progress(f"Learning from {name}", start, len(chosen))
            states.append(self._states(some := chosen[start : start + _AT_ONCE]))
            labels += [_label_at(each, *word) or "" for each in some for word in _words(each)]
        return np.concatenate(states or [self._states([])]), np.array(labels, object)

    def add(self, documents: Sequence[Document], classes: Sequence[str]) -> None:
        """To each one's annotations. No proposal touches a span that is there."""
        known = [label for label in classes if label in self._taggers]
        for start in range(0, len(documents) * bool(known), _AT_ONCE):
            states = self._states(some := documents[start : start + _AT_ONCE])
            odds = np.column_stack([self._taggers[c].predict_proba(states)[:, 1] for c in known])
            each_word = iter(odds)
            for document in some:
                words = [
                    (int(own.argmax()) if _is_likely(document, word, own) else -1, word, own.max())
                    for word, own in zip(_words(document), each_word, strict=False)
                ]
                for at, run in groupby(words, lambda each: each[0]):
                    _, places, sure = zip(*run, strict=True)
                    fields = {"proposed": True, "probability": round(float(np.mean(sure)), 3)}
                    span = Annotation(known[at], [places[0][0], places[-1][1]], fields)
                    document.annotations += [span] * (at >= 0)
                document.annotations.sort(key=lambda each: each.place)

    def _states(self, documents: Sequence[Document]) -> Numbers:
        wholes = ((Whole(each.text), _words(each)) for each in documents)
        return self._prepare([Region(whole, word) for whole, own in wholes for word in own]).values


def _words(document: Document) -> Words:
    return [(start, end) for start, end, _ in token_places(document)]


def _label_at(document: Document, start: int, end: int) -> str | None:
    """An empty one in a span to ignore, and None outside all."""
    own = (each for each in document.annotations if each.place[0] < end and start < each.place[1])
    return next(("" if each.ignored else each.label for each in own), None)


def _is_likely(document: Document, word: tuple[int, int], odds: Numbers) -> bool:
    return odds.max() > 0.5 and _label_at(document, *word) is None
