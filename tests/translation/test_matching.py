"""Labels are matched between datasets of different styles, and only where they correspond."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from labelspace.kinds.classes.placement import fit_layer
from labelspace.kinds.gaussians import Gaussians
from labelspace.labels.hints import Hints
from labelspace.labels.sides import Side
from labelspace.translation.estimation import translate_pair
from labelspace.translation.likeness import compare_means
from labelspace.translation.table import Table
from tests import merges
from tests.seeded import seeded, seeds

WIDTH = 256  # in far fewer, two unrelated meanings can be as alike as a match by chance


def styled(rng, meanings, rows, style):
    """Rows of these meanings, with a shift for the whole dataset and a twist for each label."""
    means = meanings + style * rng.normal(size=meanings.shape) + 2 * style * rng.normal(size=WIDTH)
    codes = np.repeat(np.arange(len(means)), rows)
    return codes, means[codes] + 1.5 * rng.normal(size=(len(codes), WIDTH))


def as_side(name, codes, numbers):
    found = merges.side(map(str, range(codes.max() + 1)), codes, numbers, taxonomy=name)
    return Side(found.targets, found.samples, found.prints, numbers)


def fit(first, second):
    tables = {
        name: pd.DataFrame(numbers).rename(columns=str).assign(label=[f"{name}{c}" for c in codes])
        for name, (codes, numbers) in zip("ab", (first, second), strict=True)
    }
    reader = {"sample": list(map(str, range(WIDTH))), "labels": {"y": "label"}}
    return merges.fit({}, datasets=[{"name": n, "data": t, **reader} for n, t in tables.items()])


@seeded
@given(seeds)
def test_few_rows_give_the_cosine_that_endless_rows_would(seed):
    rng = np.random.default_rng(seed)
    meanings = rng.normal(size=(40, WIDTH))
    found = compare_means(*(as_side(name, *styled(rng, meanings, 5, 0.5)) for name in "ab"))
    # The rows' own means have a cosine of about 0.59.
    assert found.across.diagonal().mean() == pytest.approx(1 / (1 + 0.5**2), abs=0.07)
    assert abs(found.across[~np.eye(40, dtype=bool)].mean()) < 0.05


@pytest.fixture(scope="module")
def two_styles():
    """Twelve meanings are in both datasets, and six in each alone."""
    rng = np.random.default_rng(0)
    meanings = rng.normal(size=(24, WIDTH))
    return fit(styled(rng, meanings[:18], 15, 0.8), styled(rng, meanings[6:], 15, 0.8))


def test_a_style_hides_no_counterpart_and_makes_up_none(two_styles):
    entries = two_styles.crosswalk("a", "b").attributes["y"]
    expected = {f"a{at}": {f"b{at - 6}": "same"} if at >= 6 else {} for at in range(18)}
    assert {name: entry.relations for name, entry in entries.items()} == expected
    rows = merges.translated(two_styles, "a", "b")
    truth = np.repeat([f"b{at - 6}" if at >= 6 else "" for at in range(18)], 15)
    assert (rows.y_label.fillna("") == truth).mean() > 0.99
    assert two_styles.verdict.grade == "weak"
    assert "differ much in style" in " ".join(two_styles.verdict.reasons)


def test_both_directions_are_one_table(two_styles):
    forth, back = (two_styles.crosswalk(*way).attributes["y"] for way in ("ab", "ba"))
    pairs = {(a, b): e.evidence[b] for a, e in forth.items() for b in e.relations}
    assert pairs == {(a, b): e.evidence[a] for b, e in back.items() for a in e.relations}


def test_datasets_that_share_nothing_get_no_label_and_can_still_be_united():
    rng = np.random.default_rng(1)
    space = fit(*(styled(rng, rng.normal(size=(12, WIDTH)), 15, 0.8) for _ in "ab"))
    assert merges.translated(space, "a", "b").y_label.isna().all()
    assert space.verdict.grade == "weak"
    assert space.merge(union=True).to_pandas().y_label.nunique() == 24


def test_rows_divide_as_the_mixture_that_made_them():
    rng = np.random.default_rng(0)
    centres = np.array([-3.0, 0, 3, 12])
    parts = np.append(rng.choice(3, 3000, p=[0.5, 0.3, 0.2]), [3] * 1000)
    fine = np.append(rng.choice(3, 3000, p=[0.5, 0.3, 0.2]), [3] * 1000)
    sides = tuple(
        merges.side(names, codes, (centres[truth] + rng.normal(size=4000))[:, None], taxonomy=names)
        for names, codes, truth in (("pq", parts // 3, parts), ("wxyz", fine, fine))
    )
    layers = tuple(Gaussians(fit_layer(each.targets, each.samples.points)) for each in sides)
    table = Table.of(*layers, *translate_pair(sides, layers, Hints()))
    np.testing.assert_allclose(table.shares, [[0.5, 0.3, 0.2, 0], [0, 0, 0, 1]], atol=0.03)


@seeded
@given(seeds)
def test_lacking_the_others_commonest_label_is_not_taken_for_a_style(seed):
    rng = np.random.default_rng(seed)
    meanings = rng.normal(size=(3, WIDTH))
    whole, rest = styled(rng, meanings, [40, 40, 400], 0), styled(rng, meanings[:2], 40, 0)
    found = compare_means(as_side("a", *whole), as_side("b", *rest))
    assert found.across.diagonal().min() > 0.95 and found.across[2].max() < 0
    assert found.gap < 0.1
