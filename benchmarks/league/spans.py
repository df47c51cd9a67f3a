"""Entity corpora: two tag sets of the same tweets, and two corpora that share three tags."""

import tempfile
import warnings
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from seqeval.metrics import f1_score
from seqeval.metrics.sequence_labeling import get_entities
from sklearn.feature_extraction import FeatureHasher
from sklearn.svm import LinearSVC

import labelspace
from benchmarks.league import boxes, cases
from benchmarks.places import data_folder

CASES = "wnut", "wikigold-btc"
Sentence = tuple[tuple[str, ...], list[str]]  # tokens and tags


@cache
def corpus(*names: str) -> list[Sentence]:
    with zipfile.ZipFile(data_folder() / "regions" / "entities.zip") as archive:
        return [each for name in names for each in _parse(archive.read(name).decode())]


def _parse(text: str) -> list[Sentence]:
    found, rows = [], []
    for cells in (line.split() for line in (*text.split("\n"), "")):
        if len(cells) > 1 and cells[0] != "-DOCSTART-":
            rows.append(cells)
        elif rows and not cells:
            found.append((tuple(row[0] for row in rows), [row[-1] for row in rows]))
            rows = []
    return found


def _fit(sides: dict[str, list[Sentence]], folder: str, seed: int) -> labelspace.Space:
    datasets = []
    for side, sentences in sides.items():
        lines = ("".join(f"{a}\t{b}\n" for a, b in zip(*each, strict=True)) for each in sentences)
        (path := Path(folder, f"{side}.conll")).write_text("\n".join(lines), "utf-8")
        datasets.append({"name": side, "path": path, "labels": {"y": "label"}})
    return labelspace.fit({"modality": "spans", "datasets": datasets}, seed=seed, progress=False)


def measure(name: str, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        return (_wnut if name == "wnut" else _hidden_names)(folder, seed)


def _wnut(folder: str, seed: int) -> dict[str, float]:
    """The tweets that both tagged, dealt in two. The taggers are scored on other texts."""
    tagged = {
        "a": dict(corpus("wnut16/train.conll", "wnut16/dev.conll")),
        "b": dict(corpus("wnut17/train.conll")),
    }
    tweets = [each for each in tagged["a"] if each in tagged["b"]]
    order = np.random.default_rng(seed).permutation(len(tweets))
    halves = {side: [tweets[at] for at in order[start::2]] for start, side in enumerate("ab")}
    sides = {side: [(each, tagged[side][each]) for each in own] for side, own in halves.items()}
    space, found = _fit(sides, folder, seed), {}
    tests = {"a": corpus("wnut16/test.conll"), "b": corpus("wnut17/dev.conll", "wnut17/test.conll")}
    for source, target in cases.WAYS:
        truth = [
            {
                (first, last): label for label, first, last in get_entities(tagged[target][tweet])
            }.get(span[1:])
            for tweet in halves[source]
            for span in get_entities(tagged[source][tweet])
        ]
        # Both mark these spans, so each has a label to get, as in `cases.translated`.
        rows = space.merge(to=target, abstain_below=0).to_pandas()
        rows = rows[rows.dataset == source].assign(truth=truth).dropna(subset="truth")
        own = rows.y_original.str[0]
        year = {"a": "16", "b": "17"}[target]
        found[f"into {year}"] = np.mean(rows.y_label == rows.truth)
        usual = space.merge(to=target).to_pandas().y_label[rows.index]
        found[f"into {year}, abstaining"] = np.mean(usual == rows.truth)
        found[f"dictionary, {year}"] = pd.crosstab(own, rows.truth).max(axis=1).sum() / len(rows)
        if source == "a":
            became = rows.y_label[own == "musicartist"]
            found |= {f"musicartist as {n}": np.mean(became == n) for n in ("person", "group")}
        space.merge(merged := Path(folder, target), to=target, samples=True, format="conll")
        known = {tag[2:] for _, tags in sides[target] for tag in tags}
        by_name = [(t, [g if g[2:] in known else "O" for g in tags]) for t, tags in sides[source]]
        for arm, sentences in {
            "merged": _parse((merged / "train.conll").read_text("utf-8")),
            "alone": sides[target],
            "by name": sides[target] + by_name,
        }.items():
            found[f"F1 {year}, {arm}"] = _tagger_f1(sentences, tests[target])
    return found


def _tagger_f1(train: list[Sentence], test: list[Sentence]) -> float:
    """A linear tagger on each word's spelling and its neighbours."""

    def features(sentences: list[Sentence]) -> Any:
        return FeatureHasher(2**18, input_type="string", alternate_sign=False).transform(
            _word_features(tokens, at) for tokens, _ in sentences for at in range(len(tokens))
        )

    model = LinearSVC(class_weight="balanced", C=0.3, random_state=0)
    model.fit(features(train), [tag[2:] for _, tags in train for tag in tags])
    guessed = iter(f"I-{label}" if label else "O" for label in model.predict(features(test)))
    truth = [tags for _, tags in test]
    return f1_score(truth, [[next(guessed) for _ in tags] for tags in truth])


def _word_features(tokens: tuple[str, ...], at: int) -> list[str]:
    found = [f"start {tokens[at][:3].lower()}", f"end {tokens[at][-3:].lower()}"]
    for step in (-1, 0, 1):
        word = tokens[at + step] if 0 <= at + step < len(tokens) else ""
        shape = word.istitle(), word.isupper(), word.isalpha()
        found += [f"{step} {word.lower()}", f"{step} {shape}"]
    return found


def _hidden_names(folder: str, seed: int) -> dict[str, float]:
    rng, sides, names = np.random.default_rng(seed), {}, {}
    btc = corpus(*(f"btc/{part}.conll" for part in "abefgh"))
    for side, own in (("a", corpus("wikigold/wikigold.conll.txt")), ("b", btc)):
        names[side] = boxes.hidden(pd.Series([tag[2:] for _, tags in own for tag in tags]), rng)
        sides[side] = [(t, [tag[:2] + names[side][tag[2:]] for tag in tags]) for t, tags in own]
    entries = _fit(sides, folder, seed).crosswalk("a", "b").attributes["y"]
    found = {tag: entries[own].relations for tag, own in names["a"].items() if tag}
    matched = sum(found[tag] == {names["b"][tag]: "same"} for tag in ("PER", "LOC", "ORG"))
    return {"tags matched, of 3": matched, "MISC has no counterpart": not found["MISC"]}
