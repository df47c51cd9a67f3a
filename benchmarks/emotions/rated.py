"""python -m benchmarks.emotions.rated: GoEmotions, XED and rated EmoBank rows in one fit."""

import argparse
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeCV

import labelspace
from benchmarks.emotions.corpora import corpus, emobank
from benchmarks.emotions.spaces import embed
from benchmarks.places import ROOT, listed, markdown, remembered

FEW = 500
RATINGS = {"valence": "V", "arousal": "A"}
# Labels of GoEmotions, and the side of `neutral` that they should lie on.
EXPECTED = {
    ("valence", 1): ("joy", "love", "amusement", "gratitude"),
    ("valence", -1): ("anger", "sadness", "fear", "disgust"),
    ("arousal", 1): ("anger", "fear", "excitement"),
}


def measure(out: Path, seed: int) -> dict[str, Any]:
    train, dev, datasets = emobank("train"), emobank("dev"), []
    for each in (corpus(name).split("train") for name in ("goemotions", "xed")):
        labels = [[each.targets.names[c] for c in row if c >= 0] for row in each.targets.codes]
        data = {"text": list(each.texts), "label": labels}
        datasets.append({"name": each.name, "data": data, "labels": {"emotion": "label"}})
    few = train.take(np.random.default_rng(seed).permutation(len(train))[:FEW])
    datasets.append({"name": "bank", "data": few, "ratings": {"emotion": RATINGS}})
    project = {"modality": "text", "datasets": [each | {"sample": "text"} for each in datasets]}
    with warnings.catch_warnings(action="ignore"):
        space = labelspace.fit(project, seed=seed, progress=False)
        space.report(out / f"rated-seed{seed}.html")
        entries = space.crosswalk("goemotions", "bank").attributes["emotion"]
        space.calibrate(train, sample="text", attribute="emotion", ratings=list(RATINGS.values()))
    found: dict[str, Any] = {
        "labels on the right side of neutral, of 11": sum(
            side * (entries[label].ratings[name].mean - entries["neutral"].ratings[name].mean) > 0
            for (name, side), labels in EXPECTED.items()
            for label in labels
        )
    }
    ours = space.project(dev["text"].to_pylist()).ratings["emotion"]
    unseen = embed(space._space, dev["text"].to_pylist())
    for rows, keys in ((few, RATINGS), (train, RATINGS.values())):
        embedded = embed(space._space, rows["text"].to_pylist())
        for (name, column), key in zip(RATINGS.items(), keys, strict=True):
            ridge = RidgeCV(np.logspace(-3, 3, 25)).fit(embedded, rows[column]).predict(unseen)
            for who, estimates in (("labelspace", ours[key]), ("ridge", ridge)):
                found[f"{name} r, {len(rows):,} rows: {who}"] = np.corrcoef(estimates, dev[column])[
                    0, 1
                ]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "out/emotions")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    out = options.out
    runs = [
        remembered(out / f"rated-seed{s}.json", partial(measure, out, s)) for s in options.seeds
    ]
    print(markdown(["measure", "result"], [[k, listed(run[k] for run in runs)] for k in runs[0]]))


if __name__ == "__main__":
    main()
