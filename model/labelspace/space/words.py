"""Every word of some documents, with the label of the span that it is in, for a tagger to learn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from labelspace.arrays import Numbers
from labelspace.extras import require
from labelspace.formats.regions.documents import Document
from labelspace.formats.regions.tags import token_places
from labelspace.modalities.base import CacheUse
from labelspace.modalities.fingerprints import Region, Whole
from labelspace.progress import Progress
from labelspace.space.runtime.preparation import Preparer

AT_ONCE = 256  # documents
_MOST_WORDS = 30_000  # of a dataset
_SPREAD = 5.0  # of a word's log odds, before any is seen


@dataclass(frozen=True)
class Words:
    states: Numbers
    labels: NDArray[Any]  # an empty one outside every span

    @classmethod
    def of(
        cls, name: str, documents: Iterable[Document], prepare: Preparer, progress: Progress
    ) -> Self:
        """Past the limit, those of a seeded choice of the documents."""
        every, chosen, count = list(documents), [], 0
        for at in np.random.default_rng(0).permutation(len(every)):
            if count < _MOST_WORDS:
                chosen.append(every[at])
                count += len(words_of(every[at]))
        states, labels = [word_states([], prepare)], []
        for start in range(0, len(chosen), AT_ONCE):
            progress(f"Reading the words of {name}", start, len(chosen))
            states.append(word_states(some := chosen[start : start + AT_ONCE], prepare, "write"))
            labels += [label_at(each, word) or "" for each in some for word in words_of(each)]
        return cls(np.concatenate(states), np.array(labels, object))


def fit_tagger(states: Numbers, labels: NDArray[Any]) -> Any:
    """A logistic regression, as scikit-learn has it."""
    require("fit", "Finding spans", "sklearn")
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = LogisticRegression(C=_SPREAD**2 / states.shape[1], tol=1e-3, max_iter=300)
    return make_pipeline(StandardScaler(), model).fit(states, labels)


def word_states(
    documents: Sequence[Document], prepare: Preparer, cache: CacheUse = "read"
) -> Numbers:
    wholes = ((Whole(each.text), words_of(each)) for each in documents)
    return prepare([Region(whole, word) for whole, own in wholes for word in own], cache).values


def words_of(document: Document) -> list[tuple[int, int]]:
    return [(start, end) for start, end, _ in token_places(document)]


def label_at(document: Document, word: tuple[int, int]) -> str | None:
    """An empty one in a span to ignore, and None outside all."""
    own = (a for a in document.annotations if a.place[0] < word[1] and word[0] < a.place[1])
    return next(("" if each.ignored else each.label for each in own), None)
