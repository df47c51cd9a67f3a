"""A name that holds a comma stays one label: a range, an amount, or an option of a form."""

import csv
import io
from collections import Counter
from datetime import date

import pandas as pd
import pytest

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.inspect.inspection import inspect_dataset


@pytest.fixture
def table(write):
    def table(cells):
        rows = [
            (n, 40 + n * 1.5, n % 7, "east" if n % 2 else "west", c) for n, c in enumerate(cells)
        ]
        csv.writer(file := io.StringIO()).writerows([("id", "area", "rooms", "town", "q"), *rows])
        return write("a.csv", file.getvalue())

    return table


@pytest.mark.parametrize(
    "names",
    [
        ["[0, 25)", "[25, 50)", "[50, 100]"],
        ["[0,10]", "(10,20]", "(20,50]", "(50,1e+03]"],
        ["[0, 9]", "[10, 19]", "[20, 29]", "Refused"],
        ["Less than $10,000", "$10,000 - $19,999", "$20,000 or more", "Prefer not to say"],
        ["1,000-1,999", "2,000", "2,001+"],
        ["0,5 - 1,5", "1,5 - 2,5"],
        ["$5,000", "$10,000", "Refused", "Do not know"],
        ["Yes, always", "Yes, sometimes", "No, never"],
    ],
    ids=lambda names: names[0],
)
def test_each_name_is_one_label(read, table, names):
    path, expected = table(names * 6), dict.fromkeys(names, 6)
    found = inspect_dataset(path)
    assert (found.labels, found.sample) == ({"q": expected}, ["area", "rooms", "town"])
    assert read(path, "q").counts == read(path, "q", label_separator=",").counts == expected


@pytest.mark.parametrize(
    "cells", [["[1, 2]", "[2, 3]"], ["[0, 5]", "[5, 9]", "[3]"], ["[1, 4]", "[2, 7]"]]
)
def test_lists_of_two_codes_are_no_intervals(read, table, cells):
    assert read(table(cells), "q").labels == [tuple(c[1:-1].split(", ")) for c in cells]


def test_pandas_intervals_are_named_as_pandas_prints_them(tmp_path):
    frame = pd.DataFrame({"a": [1.5, 20.5, 70.5, 80.5], "b": [0.5, 1.5, 2.5, 3.5]})
    frame["label"] = pd.cut(frame.a, [0, 10, 50, 100], right=False)
    frame.to_json(path := tmp_path / "a.jsonl", orient="records", lines=True)
    for data in (frame, path):
        assert inspect_dataset(data).labels == {"label": Counter(map(str, frame.label))}


@pytest.mark.parametrize("option", ["Size, weight or shape", "Arts, Crafts, Toys"])
def test_parts_that_never_occur_apart_are_one_option(table, option):
    found = inspect_dataset(table(["Price", option, f"{option}, Colour", "Price, Colour"] * 5))
    assert found.labels == {"q": {"Colour": 10, "Price": 10, option: 10}}


def test_a_rare_label_is_not_joined_to_the_one_before_it(read, table):
    cells = ["Joy", "Joy, awe", "Fear, joy"]
    assert read(table(cells), "q", label_separator=",").labels[1] == ("Joy", "awe")


def test_ranges_that_became_dates_are_pointed_out_with_their_remedy(tmp_path):
    ages = ["0-4", date(2025, 5, 9), date(2025, 10, 14), "15-19"] * 5
    frame = pd.DataFrame({"a": range(20), "b": 0.5, "ages": ages})
    frame.to_excel(path := tmp_path / "a.xlsx", index=False)
    (warning,) = (each for each in inspect_dataset(path).warnings if "into a date" in each)
    assert "`label_names: {2025-05-09: 5-9}`" in warning
    named = ReaderOptions(labels={"a": "ages"}, label_names={"2025-05-09": "5-9"})
    assert inspect_dataset(path, named).labels["a"]["5-9"] == 5
