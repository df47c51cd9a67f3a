"""Vectors that hide one level from 0 to 1, labelled in thirds and in fifths, and their space."""

import copy
from functools import cache

import numpy as np

import labelspace

THIRDS = np.array(["low", "mid", "high"])
FIFTHS = np.array(["one", "two", "three", "four", "five"])
_MIXING = np.random.default_rng(0).normal(size=(3, 12))


def vectors(levels, seed=0):
    rng = np.random.default_rng(seed)
    factors = np.column_stack([levels, rng.random((len(levels), 2))])
    return factors @ _MIXING + 0.005 * rng.normal(size=(len(levels), 12))


def rows(count, names, seed):
    levels = np.random.default_rng([seed, 1]).random(count)
    labels = np.asarray(names)[(levels * len(names)).astype(int)]
    return {"vector": vectors(levels, seed), "label": labels, "truth": 100 * levels}


READER = {"sample": "vector", "labels": {"level": "label"}}


def project(count=400, **changes):
    datasets = [
        {"name": "thirds", "data": rows(count, THIRDS, 1), **READER},
        {"name": "fifths", "data": rows(count, FIFTHS, 2), **READER},
    ]
    return {"modality": "vector", "datasets": datasets, **changes}


@cache
def _fitted():
    return labelspace.fit(project(name="levels"))


def space():
    """A view of one shared fit, which a test may add to."""
    return copy.copy(_fitted())
