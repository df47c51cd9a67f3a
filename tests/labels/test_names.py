import numpy as np
import pytest

from labelspace.config.ranges import stated_range
from labelspace.labels.names import scale, stated_order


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


@pytest.mark.parametrize(
    ("names", "like", "expected"),
    [
        (["10-19K", "20-29K", "30K+"], [], [(1e4, 2e4), (2e4, 3e4), (3e4, np.inf)]),
        (["2-3 years", "4+ years"], ["0-11 months", "12+ months"], [(24, 48), (48, np.inf)]),
        (["6-11 months", "1-2 years", "3-4 years"], [], [(0.5, 1), (1, 3), (3, 4)]),
        (["None", "1-2", "3 or more"], [], [(0, 1), (1, 3), (3, np.inf)]),
        (["0-9", "20-29"], [], [(0, 9), (20, 29)]),
        (["0-5 kg", "5+ kg"], ["0-5 cm", "5+ cm"], None),
        (["0-20", "10-30"], [], None),
    ],
)
def test_a_scale_closes_the_gaps_that_rounding_leaves_and_takes_one_unit(names, like, expected):
    assert scale(names, like) == expected
