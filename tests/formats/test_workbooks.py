"""Merged cells, formulas and the errors that they leave."""

import zipfile

import openpyxl
import pytest

from tests.archives import zipped


@pytest.fixture
def workbook(tmp_path):
    def workbook(*rows, merged=()):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


def test_a_merged_cell_counts_in_each_of_its_rows(read, workbook):
    rows = [["Moods"], ["text", "label"], ["a a", "joy"], ["b b"], [], ["c c"], ["d d"]]
    found = read(workbook(*rows, ["e e", "awe"], ["f f"], merged=["A1:B1", "B3:B6", "B8:B9"]))
    assert found.labels == [("joy",)] * 3 + [(), ("awe",), ("awe",)]
    assert found.rejected == []


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#WERT!"])
def test_an_error_is_no_label(read, write, workbook, error):
    rows = [("text", "label"), ("a a", error), ("b b", "#joy")]
    for path in workbook(*rows), write("a.csv", "\n".join(map(",".join, rows))):
        found = read(path)
        assert (found.labels, found.rows[0]["label"]) == ([(), ("#joy",)], error)
        assert f"a spreadsheet's error ({error})" in found.warnings


def test_an_error_in_place_of_a_text_is_reported(read, write, workbook):
    problem = "the text is a spreadsheet's error, #REF!"
    assert read(workbook(("text", "label"), ("#REF!", "joy"))).rejected[0].reason == problem
    assert f"line 2, {problem}" in read(write("a.csv", "text,label\n#REF!,joy")).warnings


def test_a_formula_with_no_stored_value_rejects_a_row_that_needs_it(read, workbook):
    header = "text", "label", "length"
    found = read(workbook(header, ("a a", "joy", "=LEN(A2)"), ("b b", "=B2"), ("=A2", "joy")))
    assert (found.samples, [row.line for row in found.rejected]) == (["a a"], [3, 4])
    assert "'label' holds a formula with no stored value. Open" in found.rejected[0].reason
    assert "3 of its formulas have no stored value" in found.warnings


def test_a_formula_gives_its_stored_value_even_an_empty_one(read, write, workbook):
    with zipfile.ZipFile(workbook(("text", "label"), ("a a", "=X1"), ("b b", "=X2"))) as book:
        members = {name: book.read(name).decode() for name in book.namelist()}
    sheet = (
        members["xl/worksheets/sheet1.xml"].replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
    )
    sheet = sheet.replace("><f>", ' t="str"><f>').replace("<v></v>", "<v>joy</v>", 1)
    found = read(write("b.xlsx", zipped(members | {"xl/worksheets/sheet1.xml": sheet})))
    assert (found.labels, found.rejected) == ([("joy",), ()], [])
