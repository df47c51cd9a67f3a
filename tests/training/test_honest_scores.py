"""What a fit prints is what fresh rows get, and its verdict sees what a person would."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests import merges

COLUMNS = [f"v{at}" for at in range(128)]


@pytest.fixture(scope="module")
def few_rows():
    """Fifty labels of six rows in each dataset, and fresh rows of the first."""
    rng = np.random.default_rng(0)
    centres = 0.43 * rng.normal(size=(50, len(COLUMNS)))

    def drawn(name, codes):
        numbers = centres[codes] + rng.normal(size=(len(codes), len(COLUMNS)))
        return pd.DataFrame(numbers, columns=COLUMNS).assign(label=[f"{name}{c}" for c in codes])

    tables = {name: drawn(name, np.repeat(np.arange(50), 6)) for name in "ab"}
    reader = {"sample": COLUMNS, "labels": {"y": "label"}}
    space = merges.fit({}, datasets=[{"name": n, "data": t, **reader} for n, t in tables.items()])
    return space, tables["a"], drawn("a", rng.integers(50, size=3000))


def test_the_printed_accuracy_is_that_of_fresh_rows_and_no_worse_than_a_plain_classifiers(few_rows):
    space, fitted, fresh = few_rows
    (printed,) = space.manifest.datasets[0].scores
    accuracy = np.mean(space.project(fresh[COLUMNS], taxonomy="a").labels["y"] == fresh.label)
    plain = LogisticRegression(max_iter=500).fit(fitted[COLUMNS], fitted.label)
    chance = 3 * np.sqrt(accuracy * (1 - accuracy) / printed.space.rows)
    assert printed.space.accuracy == pytest.approx(accuracy, abs=chance)
    assert accuracy >= plain.score(fresh[COLUMNS], fresh.label)
    assert printed.plain_macro_f1 == pytest.approx(printed.space.macro_f1, abs=chance)
    assert space.taxonomy("a").layer("y").scores == printed.space


def test_about_as_few_fresh_rows_fit_no_label_as_was_meant(few_rows):
    space, _, fresh = few_rows
    rows = space.relabel(fresh[COLUMNS], sample=COLUMNS, to="a", abstain_below=1e-6).to_pandas()
    assert 0 < rows.y_label.isna().mean() < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_labels_that_are_noise_are_not_to_be_used(seed):
    sides = merges.classes({"a": list("pqrs"), "b": list("tuvw")}, seed=seed, rows=120)
    for name, rows in sides.items():
        rows[name] = np.random.default_rng(seed).permutation(rows[name])
    assert merges.fit(sides).verdict.grade == "do-not-use"


def test_the_same_dataset_twice_is_said():
    rows = merges.classes({"a": list("pqr")}, rows=90)["a"]
    verdict = merges.fit({"a": rows, "b": rows.assign(b=rows.a)}).verdict
    assert verdict.grade == "weak"
    assert "a and b have the same samples under the same labels" in verdict.reasons[0]
