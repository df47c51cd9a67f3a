"""What a user with a few thousand rows gets: 2,500 of GoEmotions and 1,500 of MELD, with names."""

import warnings
from typing import Any

import numpy as np

import labelspace
from benchmarks.emotions import classifier
from benchmarks.emotions.corpora import corpus
from benchmarks.emotions.spaces import embed
from labelspace.labels.scoring import macro_f1

ROWS = {"goemotions": 2500, "meld": 1500}
GLAD = ("amusement", "optimism", "relief", "pride")


def measure(seed: int) -> dict[str, Any]:
    own, datasets = {n: corpus(n).split("train").some(rows, seed) for n, rows in ROWS.items()}, []
    for name, some in own.items():
        labels = [[some.targets.names[c] for c in row if c >= 0] for row in some.targets.codes]
        reader = {"sample": "text", "labels": {"emotion": "label"}}
        datasets.append(
            {"name": name, "data": {"text": list(some.texts), "label": labels}, **reader}
        )
    with warnings.catch_warnings(action="ignore"):
        fitted = labelspace.fit(
            {"modality": "text", "datasets": datasets}, seed=seed, progress=False
        )
    entries = fitted.crosswalk("goemotions", "meld").attributes["emotion"]
    found: dict[str, Any] = {"verdict": fitted.verdict.grade}
    for label in (each for each in GLAD if each in entries):
        entry = entries[label]
        likeliest = max(entry.probabilities, key=entry.probabilities.__getitem__)
        found[label] = {
            "best": entry.best,
            "likeliest": likeliest,
            "joy": entry.probabilities["joy"],
        }
    space = fitted._space  # for the rival's embeddings. Its files last as long as `fitted`.
    for name, some in own.items():
        dev, test = (corpus(name).split(split) for split in ("dev", "test"))
        on_dev, shares = (embed(space, dev.texts), dev.targets.shares()), test.targets.shares()
        plain, _ = classifier.tuned(embed(space, some.texts), [some.targets.shares()], *on_dev)
        ours, layer = [], space.gaussians(name, "emotion")
        for rows in (dev, test):
            columns = layer.probabilities(
                space.encode(list(rows.texts), "write").samples["emotion"]
            )
            named = dict(zip(layer.names, columns.T, strict=True))
            ours.append(
                np.column_stack([named.get(n, 0 * columns[:, 0]) for n in some.targets.names])
            )
        tilt = classifier.best_tilt(ours[0], plain.prior, on_dev[1])[1]
        found[name] = [
            macro_f1(classifier.tilted(ours[1], plain.prior, tilt), shares),
            macro_f1(plain.predict(embed(space, test.texts)), shares),
        ]
    return found
