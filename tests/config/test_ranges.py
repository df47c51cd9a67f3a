from itertools import pairwise
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.config.ranges import stated_range, stated_ranges

NAMES = {
    (25, 44): [
        *("25 to 44", "25-44", "25 \u2013 44 years", "age_25_44", "Between 25 and 44", "25..44"),
        *("[25, 44)", "(25,44]", "[25; 44[", "25%-44%", "25 to under 44", "25 <= age < 44"),
        *("over 25 but less than 44", ">=25, <44", "25 bis 44 Jahre", "Aged 25 (inclusive) to 44"),
    ],
    (-inf, 25): [
        *("<25", "≤ 25", "Under 25", "under-25", "25 or younger", "up to 25", "(-inf, 25.0]"),
        *("no more than 25", "Less than $25", "unter 25", "(-Inf,25]"),
    ],
    (65, inf): ["65+", "65 +", "65 years+", "over 65", "65 and older", "at least 65", "[65, inf)"],
    (10_000, 19_999): [
        *(
            "$10,000 - $19,999",
            "£10,000 to £19,999 a year",
            "10 000 - 19 999 €",
            "10.000 - 19.999 €",
        ),
        *("CHF 10'000-19'999", "[10,000, 19,999]", "(1e+04,19999]", "R$ 10.000,00 a R$ 19.999,00"),
    ],
    (50_000, 75_000): ["50-75K", "$50k-$75k", "50K to 75,000", "50 - 75 thousand"],
    (500, 1000): ["500-1K", "[500,1000]"],
    (500_000, 1_000_000): ["$500k-$1M", "0.5-1 million", "5,00,000 - 10,00,000"],
    (-10, -5): ["-10 to -5", "-10--5", "[-10, -5)", "\u221210 \u2013 \u22125"],
    (1.5, 2.5): ["1.5-2.5", "1,5 - 2,5", "1.5m-2.5m", "1.500-2.500"],
    (0.5, 1): ["6 months to 1 year", ".5-1"],
    (3, 3): ["3", "class 3", "3 stars"],
    None: [
        *("Prefer not to say", "", "B12", "info", "1,2,3", "44-25", "2025-05-09", "9-May", "inf"),
        *("18-24;25-34", "male, 18-24", "3, 12", "1.2.3", "9" * 500),
    ],
}


@pytest.mark.parametrize(("name", "bounds"), [(n, b) for b, names in NAMES.items() for n in names])
def test_a_name_states_its_range(name, bounds):
    assert stated_range(name) == bounds


@pytest.mark.parametrize(
    "scale",
    [
        {"Less than 6 months": (-inf, 0.5), "1-2 years": (1, 2), "3 years or more": (3, inf)},
        {"0-11 months": (0, 11), "12-23 months": (12, 23), "2+ years": (24, inf)},
        {"under 500 g": (-inf, 0.5), "1-2 kg": (1, 2), "2 kg+": (2, inf), "Refused": None},
        {"500 - 999": (500, 999), "1.000 - 1.999": (1000, 1999), "2.000+": (2000, inf)},
        {"0.500-0.999": (0.5, 0.999), "1.000-1.999": (1, 1.999)},
        {"(0.999, 2.125]": (0.999, 2.125), "(2.125, 400.0]": (2.125, 400)},
        {"<30k": (-inf, 30_000), "30-999k": (30_000, 999_000), "1m+": (1e6, inf)},
        {"1-2 a week": (1, 2), "3-6 a week": (3, 6), "1+ per day": (7, inf)},
        {"0-4": (0, 4), "9-May": (5, 9), "2025-10-14": (10, 14), "15-19": (15, 19)},
        {"0-10": (0, 10), "Nov-20": (11, 20), "21+": (21, inf), "5-Mar": None},
        {"9-May": None, "14-Oct": None},
        {"1-2 years": (1, 2), "3-4 years": (3, 4), "5-6 kg": None},
    ],
    ids=lambda scale: next(iter(scale)),
)
def test_names_are_read_together_on_one_scale(scale):
    assert stated_ranges(list(scale)) == list(scale.values())


@settings(derandomize=True, database=None, max_examples=150)
@given(
    cuts=st.lists(st.integers(1, 10**7), min_size=2, max_size=5, unique=True).map(sorted),
    mark=st.sampled_from(["", ",", ".", " ", "'"]),
    form=st.sampled_from(["${} - ${}", "{} to {} €", "€{}\u2013€{}", "[{} €; {} €)"]),
)
def test_amounts_come_back_however_they_are_grouped(cuts, mark, form):
    written = [f"{cut:,}".replace(",", mark) for cut in cuts]
    names = list(map(form.format, written, written[1:]))
    assert stated_ranges(names) == list(pairwise(cuts))


@settings(derandomize=True, database=None, max_examples=300)
@given(st.lists(st.text("019.,-+<[]() ekm$'", max_size=12), max_size=3))
def test_any_names_give_rising_ranges_or_none(names):
    found = stated_ranges(names)
    assert len(found) == len(names) and all(low <= high for low, high in filter(None, found))
