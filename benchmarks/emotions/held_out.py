"""What is measured with one corpus left out of the space: registering it, and merging into it."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.emotions import classifier
from benchmarks.emotions.corpora import CORPORA, Corpus, corpus, meaning
from benchmarks.emotions.spaces import embed, fitted, merged, points, probabilities
from benchmarks.places import remembered
from labelspace.labels.scoring import macro_f1
from labelspace.space.extend.registration import from_examples
from labelspace.space.loaded import FrozenSpace

EXAMPLES = 20  # a label
OWN_ROWS = 500
WEIGHTS = (0.03, 0.2, 1.0)  # of a foreign row, beside one of the target's own
REGISTERED: dict[str, dict[str, Any]] = {"labelspace": {}, "without detail": {"detail": False}}
ARMS = ("alone", "dictionary", "pseudo-labels", "labelspace")


def measure(out: Path, name: str, seed: int) -> dict[str, Any]:
    """The space and every arm get the same rows of the other corpora."""
    others = [corpus(other) for other in CORPORA if other != name]
    space = fitted(out / f"without-{name}-seed{seed}", others, seed)
    measures = {
        "registration": partial(_registration, space, corpus(name), seed),
        "merge": partial(_merge, space, corpus(name), others, seed),
    }
    return {
        kind: remembered(out / f"{kind}-{name}-seed{seed}.json", each)
        for kind, each in measures.items()
    }


def _with(space: FrozenSpace, examples: Corpus, links: Any = None) -> FrozenSpace:
    added = from_examples(space, examples.name, examples.dataset(), links=links)
    return space.pinned(name=space.name, version=space.version, additions=[added])


def _registration(space: FrozenSpace, target: Corpus, seed: int) -> dict[str, Any]:
    train, dev, test = (target.split(split) for split in ("train", "dev", "test"))
    codes, rng = train.targets.codes, np.random.default_rng(seed)
    single = (codes >= 0).sum(axis=1) == 1
    rows = [
        rng.permutation(np.flatnonzero(single & (codes[:, 0] == label)))[:EXAMPLES]
        for label in range(len(train.targets.names))
    ]
    few, shares = train.take(np.concatenate(rows)), test.targets.shares()
    on_dev = embed(space, dev.texts), dev.targets.shares()
    plain, _ = classifier.tuned(embed(space, few.texts), [few.targets.shares()], *on_dev)
    before, began = points(space, test.texts), time.perf_counter()
    registered = _with(space, few)
    seconds, began = time.perf_counter() - began, time.perf_counter()
    space.encode(list(few.texts))  # the examples' embeddings were cached, as a user's would not be
    return {
        "seconds": seconds + time.perf_counter() - began,
        "moved": np.abs(points(registered, test.texts) - before).max(),
        **{
            arm: macro_f1(probabilities(registered, test, **options).argmax(axis=1), shares)
            for arm, options in REGISTERED.items()
        },
        "plain": macro_f1(plain.predict(embed(space, test.texts)), shares),
        "warned": any(" tell " in each for each in registered.taxonomy(target.name).warnings),
    }


def _merge(
    space: FrozenSpace, target: Corpus, others: list[Corpus], seed: int
) -> dict[str, list[int]]:
    """Each arm's predictions on the target's test rows."""
    own, dev, test = (
        target.split("train").some(OWN_ROWS, seed),
        target.split("dev"),
        target.split("test"),
    )
    foreign = [each.split("train") for each in others]
    embeddings = np.concatenate([embed(space, each.texts) for each in (own, *foreign)])
    on_dev, on_test = (embed(space, dev.texts), dev.targets.shares()), embed(space, test.texts)
    alone, _ = classifier.tuned(embeddings[:OWN_ROWS], [own.targets.shares()], *on_dev)
    # The dictionary's pairs are declared to the space as links: both arms know the same.
    pairs = {each.name: _dictionary(each, target) for each in foreign}
    links: dict[str, dict[str, str]] = {}
    for each in foreign:
        for theirs, ours in np.argwhere(pairs[each.name]):
            linked = links.setdefault(target.hidden(target.targets.names[ours]), {})
            linked[each.name] = each.hidden(each.targets.names[theirs])
    labelled = {
        "dictionary": np.concatenate(
            [each.targets.shares() @ pairs[each.name] for each in foreign]
        ),
        "pseudo-labels": alone.probabilities(embeddings[OWN_ROWS:]),
        "labelspace": merged(_with(space, own, {"emotion": links}), foreign, target),
    }
    models = {"alone": alone}
    for arm, labels in labelled.items():
        masses = (np.concatenate([own.targets.shares(), weight * labels]) for weight in WEIGHTS)
        models[arm], _ = classifier.tuned(embeddings, masses, *on_dev)
    return {arm: model.predict(on_test).tolist() for arm, model in models.items()}


def _dictionary(source: Corpus, target: Corpus) -> np.ndarray:
    """1 for namesakes. A row whose label has none is left out."""
    ours = [meaning(name) for name in target.targets.names]
    return np.array(
        [[meaning(name) == each for each in ours] for name in source.targets.names], float
    )
