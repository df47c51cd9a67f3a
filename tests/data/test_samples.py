"""Which columns make a sample, and how their cells are read."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.errors import InputError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
ROWS = "it is wet out there,it has rained,yes\nthe sun is out,,no\n,,no\n"
JOINED = ["it is wet out there\nit has rained", "the sun is out"]


@pytest.mark.parametrize(
    "names", ["Premise,Hypothesis", "sentence1,sentence2", "question,sentence"]
)
@pytest.mark.parametrize("modality", [None, "text"])
def test_a_pair_of_texts_is_one_sample(read, write, names, modality):
    found = read(write("a.csv", f"{names},label\n{ROWS}"), modality=modality)
    assert (found.samples, found.rejected[0].reason) == (JOINED, "the text is empty")


def test_other_texts_are_one_sample_once_they_are_named(read, write):
    path = write("a.csv", f"seen,guessed,label\n{ROWS}")
    assert read(path, sample=["seen", "guessed"]).samples == JOINED
    assert inspect_dataset(path).sample == ["seen", "guessed"]
    with pytest.raises(InputError, match="could be 'seen' or 'guessed'"):
        read(path, modality="text")


def test_a_text_that_is_left_out_is_named(read, write):
    found = read(write("a.csv", f"text,title,label\n{ROWS}"))
    assert "samples are read from 'text', and not from 'title'" in found.warnings


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *(("25%", 0.25), ("-12,5 %", -0.125), ("$1,234.50", 1234.5), ("1.234,50\xa0€", 1234.5)),
        *(
            ("-£3", -3),
            ("$-3", -3),
            ("($2.50)", -2.5),
            ("R$ 7", 7),
            ("7 EUR", 7),
            ("$ (2.50)", -2.5),
        ),
    ],
)
def test_a_number_may_have_a_per_cent_or_currency_sign(read, write, cell, number):
    found = read(write("a.tsv", f"a\tb\tlabel\n1\t{cell}\tx\n"))
    assert found.samples == [[1, number]]


@pytest.mark.parametrize(
    ("first", "last", "mixed"),
    [("8%", "8", True), ("$8", "8 €", True), ("8%", "0", False), ("$8", "($ 2)", False)],
)
def test_a_column_whose_signs_differ_is_pointed_out(read, write, first, last, mixed):
    found = read(write("a.csv", "a,b,label\n" + f"1,{first},x\n" * 250 + f"1,{last},x"), size=100)
    assert ("the numbers in 'b' differ in their per cent or currency" in found.warnings) == mixed


def test_a_number_with_the_other_decimal_mark_is_rejected_for_that(read, write):
    found = read(write("a.csv", "a;b;label\n1.5;2.5;x\n1.5;2,5;x\n1.5;high;x\n"))
    assert ["'.' as the `decimal` mark" in row.reason for row in found.rejected] == [True, False]


def test_a_column_that_is_left_out_of_a_vector_is_named(write):
    found = inspect_dataset(write("a.csv", "id,a,b,c,label\nq,1.5,2,3kg,x\nr,2.5,3,4kg,y\n"))
    assert "read from 'a', 'b', and not from 'c'" in found.warnings[0]


@seeded
@given(st.integers(-(10**6), 10**6), st.sampled_from(["${}", "{} €", "¥ {}"]), st.booleans())
def test_a_price_is_its_number(cents, form, continental):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", ".,") if continental else {})
    options = ReaderOptions(sample=["a", "b"])
    (batch,) = open_dataset({"a": ["1"], "b": [form.format(written)]}, options).batches()
    assert batch.samples[0, 1] == pytest.approx(cents / 100)
