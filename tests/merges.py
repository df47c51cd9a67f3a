"""Small merges whose right answers are known. Each side has a column for every taxonomy."""

import copy
import warnings

import numpy as np
import pandas as pd

import labelspace
from labelspace.labels.sides import Sampled, Side
from labelspace.labels.targets import Targets

COLUMNS = [f"x{at}" for at in range(6)]
READER = {"sample": COLUMNS, "labels": {"y": "label"}}
AGES = {"young": [None, 25], "middle": [25, 65], "old": [65, None]}
DECADES = {"first": [None, 30], "second": [30, 50], "third": [50, 60], "fourth": [60, None]}


def ages(noise=6, seed=0, rows=500, shift=0):
    """One quantity behind noisy samples. `shift` is what the survey's samples overstate it by."""
    rng, sides = np.random.default_rng(seed), {}
    for name in ("census", "survey"):
        truth, numbers = rng.normal(45, 17, rows), rng.normal(size=(rows, len(COLUMNS)))
        numbers[:, 0] = truth + rng.normal(0, noise, rows)
        if name == "survey" and shift:
            numbers[:, :2] += shift, 5
        sides[name] = pd.DataFrame(numbers, columns=COLUMNS).assign(
            truth=truth,
            census=np.take(list(AGES), np.digitize(truth, [25, 65])),
            survey=np.take(list(DECADES), np.digitize(truth, [30, 50, 60])),
        )
    return sides


def classes(schemes, seed=0, rows=300, spread=0.35):
    """Clusters. A scheme lists its label for each of them, or "" for one that it lacks."""
    rng, sides = np.random.default_rng(seed), {}
    count = len(next(iter(schemes.values())))
    centres = 1.5 * np.concatenate([np.eye(len(COLUMNS)), -np.eye(len(COLUMNS))])[:count]
    for name, scheme in schemes.items():
        fine = rng.choice(np.flatnonzero(np.array(scheme) != ""), rows)
        numbers = centres[fine] + rng.normal(0, spread, (rows, len(COLUMNS)))
        labels = {each: np.take(own, fine) for each, own in schemes.items()}
        sides[name] = pd.DataFrame(numbers, columns=COLUMNS).assign(truth=fine, **labels)
    return sides


def own(sides, name):
    return sides[name][COLUMNS].assign(label=sides[name][name])


def project(sides, as_is=(), **keys):
    datasets = [
        {"name": name, "data": own(sides, name), "as_is": list(as_is), **READER} for name in sides
    ]
    return {"modality": "vector", "datasets": datasets, **keys}


def fit(sides, **keys):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "weak|do-not-use")
        return labelspace.fit(project(sides, **keys), progress=False)


def view(space):
    """Of a shared fit, for a test to add to."""
    return copy.copy(space)


def translated(space, source, target, **options):
    rows = space.merge(to=target, **options).to_pandas()
    return rows[rows.dataset == source].reset_index(drop=True)


def accuracy(space, sides, source, target, **options):
    given = translated(space, source, target, **options).y_label.fillna("")
    return float(np.mean(given == sides[source][target]))


def side(names, codes, points, embeddings=None, taxonomy="t"):
    """Labelled points, as a registration has them."""
    points = np.asarray(points, float)
    targets = Targets(taxonomy, "a", list(names), np.asarray(codes)[:, None])
    prints = np.random.default_rng(list(taxonomy.encode())).integers(
        2**63, size=len(points), dtype="u8"
    )
    return Side(targets, Sampled(points, np.ones_like(points), embeddings), prints)
