"""Headers of several rows, and headers that come again."""

import csv
import io

import pytest

ROWS = [
    [
        f"R_{n}",
        f"2025-03-{n + 1:02} 10:00:00",
        "100",
        f"my kettle number {n}",
        "good" if n % 2 else "poor",
    ]
    for n in range(12)
]
NAMES = ["ResponseId", "StartDate", "Progress", "Q1", "Q2"]
QUESTIONS = ["Response ID", "Start Date", "Progress", "What did you buy?", "How was it?"]
IDS = [f'{{"ImportId":"{name}"}}' for name in NAMES]
HEADERS = {
    "one row": [NAMES],
    "questions and ids": [NAMES, QUESTIONS, IDS],
    "questions": [NAMES, QUESTIONS],
    "under a title": [["Spring survey"], [], NAMES, QUESTIONS, IDS],
    "kinds of answer": [NAMES, ["", "", "", "Open-Ended Response", "Response"]],
}


def saved(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("mark", ",;\t")
@pytest.mark.parametrize("kind", HEADERS)
@pytest.mark.parametrize("label", [None, "Q2"])
def test_rows_that_explain_the_names_are_no_data(read, write, kind, mark, label):
    found = read(write("a.csv", saved(HEADERS[kind] + ROWS, delimiter=mark)), label)
    assert found.rows == [dict(zip(NAMES, row, strict=True)) for row in ROWS]
    assert (found.samples, found.rejected) == ([row[3] for row in ROWS], [])


def test_the_options_of_one_question_are_named_after_it(read, write):
    rows = [["Respondent ID", "Comment", "Liked", "", "Age"]]
    rows += [["", "Open-Ended Response", "Price", "Colour", "Response"]]
    rows += [[str(n), f"my kettle {n}", "Price" * (n % 2), "Colour", "18-24"] for n in range(4)]
    found = read(write("a.csv", saved(rows)), "Liked:*")
    assert list(found.rows[0])[2:] == ["Liked:Price", "Liked:Colour", "Age"]
    assert found.labels == [("Colour",), ("Price", "Colour")] * 2


@pytest.mark.parametrize("first", [["NA", "NA", "good"], ["none", "n/a", "good"], ["", "", "odd"]])
def test_a_first_row_with_gaps_is_a_row(read, write, first):
    rows = [["a", "b", "label"], first, *([n, n / 2, "good"] for n in range(9))]
    assert len(read(write("a.csv", saved(rows)), sample=[]).rows) == 10


@pytest.mark.parametrize("names", [["id", "text", "label"], ["Nummer", "Aussage", "Urteil"]])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_files_that_were_joined_keep_one_header(read, write, names, mark, quoting):
    rows = [[str(n), *row[3:]] for n, row in enumerate(ROWS)]
    parts = (mark + saved([names, *rows[at : at + 4]], quoting=quoting) for at in (0, 4, 8))
    found = read(write("a.csv", "".join(parts)), None)
    assert found.rows == [dict(zip(names, row, strict=True)) for row in rows]
    assert [(row.line, "header" in row.reason) for row in found.rejected] == [(6, True), (11, True)]
