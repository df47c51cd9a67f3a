import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.space.extend.frequencies import by_quota, with_frequencies
from labelspace.space.labels.gaussians import Gaussians
from labelspace.space.manifest import Label, Layer


def layer(means, counts):
    labels = [
        Label(name=f"l{at}", mean=np.atleast_1d(mean).tolist(), sd=[0.5] * np.size(mean), count=n)
        for at, (mean, n) in enumerate(zip(means, counts, strict=True))
    ]
    return Layer(attribute="a", labels=labels)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([20, 20, 20], True),
        ([20, 20, 20, 7], True),
        ([20, 20], False),
        ([21, 20, 19], False),
        ([40, 1, 1, 1], False),
        ([5, 5, 5, 4, 3, 2], False),
        ([500, 500, 500], False),
    ],
)
def test_a_quota_is_a_small_count_that_most_labels_reach(counts, expected):
    assert by_quota(layer(range(len(counts)), counts)) is expected


def test_a_label_is_as_common_as_those_that_it_resembles():
    known = layer([-2, -1.5, 0, 2], [100, 100, 750, 50])
    shifted = layer([3, 5, 7], [20] * 3)
    low, middle, high = Gaussians(with_frequencies(shifted, [known])).prior
    assert middle > 0.5 > low > high > 0.1


def test_labels_that_the_axes_cannot_tell_apart_stay_equally_common():
    known = layer([-2, 0, 2], [10, 900, 90])
    found = with_frequencies(layer([0.3] * 4, [20] * 4), [known])
    np.testing.assert_allclose(Gaussians(found).prior, 0.25)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(3, 30))
def test_frequencies_are_shares_that_ignore_order_and_leave_no_label_out(seed, axes, labels):
    rng = np.random.default_rng(seed)
    known = [layer(rng.normal(size=(n, axes)), rng.integers(0, 999, n).tolist()) for n in (2, 9)]
    means = 5 * rng.normal(size=(labels, axes))
    found, backwards = (
        np.array([each.frequency for each in with_frequencies(new, known).labels])
        for new in (layer(means, [9] * labels), layer(means[::-1], [9] * labels))
    )
    assert found.sum() == pytest.approx(1)
    assert found.min() > 0.3 / labels
    np.testing.assert_allclose(found, backwards[::-1])
