import csv
import io

import pytest

from labelspace.errors import InputError

ROWS = [
    ["007", "Un café, s'il vous plaît", "joy"],
    ["008", 'She said "no"; twice', "anger"],
    ["009", "None", "joy"],
]


def saved(header=("id", "text", "label"), before=(), after=(), pad=(), **dialect):
    file = io.StringIO()
    rows = [[*pad, *row, *pad] for row in (header, *ROWS)]
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows([*before, *rows, *after])
    return file.getvalue()


VARIANTS = {
    "clean": saved().encode(),
    "byte-order mark": saved().encode("utf-8-sig"),
    "CRLF": saved(lineterminator="\r\n").encode(),
    "CR": saved(lineterminator="\r").encode(),
    "no last line end": saved().rstrip().encode(),
    "semicolons": saved(delimiter=";").encode(),
    "tabs": saved(delimiter="\t").encode(),
    "bars": saved(delimiter="|").encode(),
    "all quoted": saved(quoting=csv.QUOTE_ALL).encode(),
    "sep line": ("sep=;\r\n" + saved(delimiter=";")).encode("utf-8-sig"),
    "title rows": saved(before=[["Survey, spring"], ["Exported", "3 May"], []]).encode(),
    "padded title": saved(before=[["Survey", "", ""], ["", "", ""]]).encode(),
    "title with as many cells": ("Survey, spring, north\n" + saved()).encode(),
    "title with more cells": ("Made by a, b, c, d\n" + saved()).encode(),
    "title that names a column": ("Label\n" + saved()).encode(),
    "blank rows": saved(before=[[]], after=[["", "", ""], []]).replace("\n0", "\n\n0").encode(),
    "blank columns": saved(pad=[""]).encode(),
    "header in capitals": saved(header=("ID", "Text", "LABEL")).encode(),
    "padded header": saved(header=(" id", "text ", " label ")).encode(),
}


@pytest.mark.parametrize("named", [True, False], ids=["named", "detected"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_saved_another_way_reads_as_the_clean_one(read, write, variant, named):
    path = write("a.csv", VARIANTS[variant])
    found = read(path, sample="text") if named else read(path, None)
    assert [list(row.values()) for row in found.rows] == ROWS
    assert (found.ids, found.samples) == ([row[0] for row in ROWS], [row[1] for row in ROWS])
    assert found.rejected == []


@pytest.mark.parametrize(
    "content",
    [
        "a,b,label\n1.5,-2.25,x\n1200.5,3,y\n",
        "a;b;label\n1,5;-2,25;x\n1200,5;3;y\n",
        "a;b;label\n1,5;\u22122,25;x\n1.200,5;3;y\n",
        'a,b,label\n"1,5","-2,25",x\n"1200,5",3,y\n',
        'a,b,label\n1.5,(2.25),x\n"1,200.5",3,y\n',
        "a, b, label\n1.5, 2.25-, x\n1200.5, 3, y\n",
        'vector,label\n"[1.5, -2.25]",x\n[1200.5 3],y\n',
    ],
)
def test_numbers_are_read_as_people_write_them(read, write, content):
    found = read(write("a.csv", content), modality="vector")
    assert (found.samples, found.labels) == ([[1.5, -2.25], [1200.5, 3]], [("x",), ("y",)])


def test_a_decimal_comma_that_first_appears_late_is_found(read, write):
    path = write("a.csv", "a;b;label\n" + "1;2;x\n" * 1500 + "1,5;2;y\n")
    assert read(path, modality="vector", size=500).samples[-1] == [1.5, 2]


def test_a_comma_that_could_be_either_mark_is_asked_about(read, write):
    path = write("a.tsv", "a\tb\tlabel\n1,234\t5\tx\n")
    with pytest.raises(InputError, match=r"'1,234' may hold a decimal comma"):
        read(path, modality="vector")
    assert read(path, modality="vector", decimal=".").samples == [[1234, 5]]


def test_a_cell_that_is_no_number_rejects_its_row(read, write):
    found = read(write("a.csv", "a,b,label\n1,2,x\n3,n/a,y\n5,6,x\n"), sample=["a", "b"])
    assert found.samples == [[1, 2], [5, 6]]
    assert "line 3: column 'b' holds 'n/a'" in str(found.rejected[0])


def test_a_total_row_is_pointed_out(read, write):
    path = write("a.csv", "id,a,b,label\np,1,2,x\nq,3,4,y\nTotal,4,6,\n")
    assert "line 4 looks like a total" in read(path).warnings


def test_ragged_rows_are_rejected_by_line(read, write):
    found = read(write("a.csv", "text,label\na,x\nb\nc,d,y\n\ne,x\ntext,label\nf,y,,\n"))
    assert found.samples == ["a", "e", "f"]
    assert [(row.line, row.content) for row in found.rejected] == [
        (3, "b"),
        (4, "c,d,y"),
        (7, "text,label"),
    ]


@pytest.mark.parametrize("mark", ["\t", ","])
@pytest.mark.parametrize("later", ["plain", '"quoted"', 'six inches"', 'a "word" here'])
def test_an_unbalanced_quote_swallows_no_later_row(read, write, mark, later):
    rows = [
        "text,label",
        "first,joy",
        '"never closed,joy',
        "third,fear",
        f"{later},joy",
        "last,joy",
    ]
    found = read(write("a.txt", "\n".join(rows).replace(",", mark)))
    assert len(found.samples) + len(found.rejected) == 5
    assert {"first", "third", "last"} <= set(found.samples)
    assert "line 3: a quote is never closed" in f"{found.warnings} {list(map(str, found.rejected))}"


def test_quotes_are_text_in_a_tsv_that_was_written_without_quoting(read, write):
    texts = ['he said "hi" and left', '"Run" is a verb', '"All of it"', 'a "b" c']
    path = write("a.tsv", "text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts))
    assert read(path).samples == texts


def test_awkward_characters_and_long_texts_survive(read, write):
    texts = ["a\u2028b", "a\nb", "a\r\n\r\nb,c", "a\0b", "a\x85\x0b\x0cb", "long " * 100_000]
    file = io.StringIO()
    csv.writer(file).writerows([["text", "label"], *([text, "x"] for text in texts)])
    assert read(write("a.csv", file.getvalue())).samples == texts


def test_a_single_column_is_not_cut_at_its_commas(read, write):
    found = read(write("a.csv", 'text\nwell, well\n"yes, quoted"\nno, no\n'), None)
    assert found.samples == ["well, well", "yes, quoted", "no, no"]


def test_a_file_with_no_header_keeps_its_first_row(read, write):
    path = write("a.tsv", "so very glad\t4\tq1\nnot at all\t7\tq2\n")
    assert read(path, columns=["text", "label", "id"]).ids == ["q1", "q2"]
    assert read(path, "column_2").samples == ["so very glad", "not at all"]
    with pytest.raises(InputError, match="If the file has no header, name its `columns`"):
        read(path)


@pytest.mark.parametrize(
    ("encoding", "label", "line"),
    [
        *(("cp1250", "hněv", 2002), ("cp1252", "colère", 2002), ("cp1251", "гнев", 2002)),
        *(("shift_jis", "怒り", 2002), ("utf-16", "hněv", 1), ("utf-16-be", "anger", 1)),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_no_encoding_is_guessed(read, write, encoding, label, line, end):
    content = "text,label\n" + "so glad,joy\n" * 2000 + f"oh no,{label}\n"
    path = write("a.csv", content.replace("\n", end), encoding)
    with pytest.raises(InputError, match=rf"a\.csv, line {line} is not .*Name its `encoding`"):
        read(path)
    assert read(path, encoding=encoding, size=5000).counts == {"joy": 2000, label: 1}


@pytest.mark.parametrize("row", ['"so, glad" ,joy', ' "so, glad", "joy"', '"so, glad","joy" '])
def test_spaces_around_quotes_are_no_part_of_a_cell(read, write, row):
    found = read(write("a.csv", f"text,label\nplain,joy\n{row}\n"))
    assert found.rows[1] == {"text": "so, glad", "label": "joy"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "a.csv is empty"),
        ("text,label\n", "a.csv has no rows"),
        ("text,lable\na b,c\n", "no column 'label'. Did you mean 'lable'"),
        ("text,label,label\na b,c,d\n", "two columns named 'label'"),
        ("premise,claim,label\na b c,d e f,x\n", "could be 'premise' or 'claim'"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(read, write, content, message):
    with pytest.raises(InputError, match=message):
        read(write("a.csv", content), modality="text")


def test_a_well_quoted_file_is_trusted_where_a_text_looks_like_rows(read, write):
    found = read(write("a.csv", 'text,label\n"Well, well",1\n"It ended 3,1\nat last",1\n'))
    assert found.samples == ["Well, well", "It ended 3,1\nat last"]
    assert "lines 3 to 4 are read as one row" in found.warnings


def test_a_doubtful_header_is_pointed_out(read, write):
    found = read(write("a.csv", "I love it,joy\nI hate it,anger\n"), None)
    assert "line 1 is taken as the header" in found.warnings


def test_a_txt_file_of_lines_has_no_header(read, write):
    found = read(write("a.txt", "great\nawful, really\nfine\n"), None, modality="text")
    assert found.samples == ["great", "awful, really", "fine"]


def test_row_numbers_without_a_name_do_not_shift_the_columns(read, write):
    found = read(write("a.tsv", "text\tlabel\n1\ta b\tx\n2\tc d\ty\n"))
    assert (found.samples, found.labels) == (["a b", "c d"], [("x",), ("y",)])


def test_a_space_after_each_comma_is_no_prose_where_every_row_has_as_many(read, write):
    rows = "".join(f"{n}, my kettle {n}, good\n" for n in range(6))
    found = read(write("a.csv", "Nummer, Aussage, Urteil\n" + rows), None)
    assert found.rows[0] == {"Nummer": "0", "Aussage": "my kettle 0", "Urteil": "good"}
