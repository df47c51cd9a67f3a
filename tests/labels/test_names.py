import numpy as np
import pytest

from labelspace.labels.names import stated_order, stated_range


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("25 to 44", (25, 44)),
        ("25\u201344 years", (25, 44)),
        ("age_25_44", (25, 44)),
        ("65+", (65, np.inf)),
        ("Under $1,000", (-np.inf, 1000)),
        ("[0.5, 1.5)", (0.5, 1.5)),
        ("10k or more", (10_000, np.inf)),
        ("a227", None),
        ("44 to 25", None),
    ],
)
def test_a_name_states_its_range(name, expected):
    assert stated_range(name) == expected


def test_grades_give_an_order_and_other_words_none():
    assert stated_order(["Good", "very poor", "poor", "OK"]) == [1, 2, 3, 0]
    assert stated_order(["good", "cat"]) is None
