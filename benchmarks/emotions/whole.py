"""What is measured on one space of all four corpora."""

from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.emotions import classifier
from benchmarks.emotions.corpora import CORPORA, corpus, emobank, meaning
from benchmarks.emotions.spaces import embed, fitted, merged, probabilities
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.labels.scoring import macro_f1, score
from labelspace.space.extend.calibration import calibrate
from labelspace.space.extend.registration import from_examples
from labelspace.space.loaded import FrozenSpace
from labelspace.space.translate.crosswalk import crosswalk

RATED = 1000


def _frozen(out: Path, seed: int) -> FrozenSpace:
    return fitted(out / f"all-seed{seed}", [corpus(name) for name in CORPORA], seed)


def measure(out: Path, seed: int) -> dict[str, Any]:
    space = _frozen(out, seed)
    return {
        "axes": space.axes["emotion"],
        "verdict": space.verdict.grade,
        "ratings": ratings(space, seed),
        "labels": {name: _label_scores(space, name) for name in CORPORA},
        "namesakes": _namesakes(space),
        "sentiment": _sentiment(space),
        "shuffled": _shuffled_verdict(out, seed),
    }


def measure_tuned(out: Path, seed: int) -> dict[str, Any]:
    thinned = [corpus(name).thinned(seed) for name in CORPORA]
    stamps: dict[str, list[float]] = {}
    space = fitted(out / f"tuned-seed{seed}", thinned, seed, tune=True, stamps=stamps)
    began, ended = stamps.get("Tuning the backbone", (np.nan, np.nan))
    return {
        "ratings": ratings(space, seed),
        "namesakes": _namesakes(space),
        "tuning minutes": (ended - began) / 60,
    }


def ratings(space: FrozenSpace, seed: int) -> dict[str, float]:
    """Correlations with EmoBank's dev ratings: of the first axis, and after calibrating."""
    train, dev = emobank("train"), emobank("dev")
    rated = train.take(np.random.default_rng(seed).permutation(len(train))[:RATED])
    dataset = open_dataset(rated, ReaderOptions(sample="text"), modality="text")
    added = calibrate(space, dataset, "emotion", ["V", "A", "D"])
    space = space.pinned(name=space.name, version=1, additions=[added])
    projected = space.project(dev["text"].to_pylist())
    found = {n: np.corrcoef(v, dev[n])[0, 1] for n, v in projected.ratings["emotion"].items()}
    coordinates = projected.coordinates["emotion"]
    return {"first axis": abs(np.corrcoef(coordinates[:, 0], dev["V"])[0, 1]), **found}


def _label_scores(space: FrozenSpace, name: str) -> dict[str, float]:
    dev, test = corpus(name).split("dev"), corpus(name).split("test")
    counts = corpus(name).split("train").targets.counts() + 1
    prior, on_test = counts / counts.sum(), probabilities(space, test)
    tilt = classifier.best_tilt(probabilities(space, dev), prior, dev.targets.shares())[1]
    tuned = macro_f1(classifier.tilted(on_test, prior, tilt), test.targets.shares())
    return score(on_test, test.targets.shares(), prior).model_dump() | {"macro_f1": tuned}


def plain_scores(out: Path, seed: int) -> dict[str, float]:
    """Logistic regression on each corpus's own train rows. No seed changes it."""
    space, found = _frozen(out, seed), {}
    for name in CORPORA:
        train, dev, test = (corpus(name).split(split) for split in ("train", "dev", "test"))
        model, _ = classifier.tuned(
            embed(space, train.texts),
            [train.targets.shares()],
            embed(space, dev.texts),
            dev.targets.shares(),
        )
        found[name] = macro_f1(model.predict(embed(space, test.texts)), test.targets.shares())
    return found


def _namesakes(space: FrozenSpace) -> dict[str, Any]:
    total, missed = 0, []
    for source, target in permutations(map(corpus, CORPORA), 2):
        entries = crosswalk(space, source.name, target.name).attributes["emotion"]
        real = {target.hidden(name): name for name in target.targets.names}
        for label in source.targets.names:
            if meaning(label) in map(meaning, real.values()):
                total += 1
                best = real.get(entries[source.hidden(label)].best, "none")
                if meaning(best) != meaning(label):
                    missed.append(f"{source.name} {label} to {target.name} {best}")
    return {"total": total, "missed": missed}


def _sentiment(space: FrozenSpace) -> dict[str, float]:
    """MELD labels its rows twice, so a translation between its taxonomies can be scored."""
    meld, sentiment = corpus("meld"), corpus("sentiment")
    added = from_examples(space, "sentiment", sentiment.dataset())
    space = space.pinned(name=space.name, version=1, additions=[added])
    surprise = crosswalk(space, "meld", "sentiment").attributes["emotion"][meld.hidden("surprise")]
    found = {
        name: surprise.probabilities[sentiment.hidden(name)] for name in sentiment.targets.names
    }
    translated = merged(space, [meld.split("test")], sentiment)
    scores = score(translated, sentiment.split("test").targets.shares(), translated.mean(axis=0))
    return found | {"accuracy": scores.accuracy, "calibration_error": scores.calibration_error}


def _shuffled_verdict(out: Path, seed: int) -> str:
    shuffled = []
    for name in ("goemotions", "meld"):
        some = corpus(name).split("train").some(5000, seed)
        order = np.random.default_rng(seed).permutation(len(some.texts))
        shuffled.append(replace(some, targets=some.targets.take(order)))
    return fitted(out / f"shuffled-seed{seed}", shuffled, seed).verdict.grade
