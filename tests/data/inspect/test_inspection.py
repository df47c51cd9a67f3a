import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from labelspace.config.project import load_project
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_spec
from labelspace.data.inspect.contact_sheet import write_contact_sheet
from labelspace.data.inspect.first_project import write_project
from labelspace.data.inspect.inspection import inspect_dataset
from labelspace.errors import ConflictError, InputError
from labelspace_service.cli.main import build

SURVEY = """\
Spring survey
ref;answer;mood;split
1;What a fine café;glad;train
2;Never again, thanks;cross;train
3;what a fine  café;glad;test
4;Never again, thanks;glad;train
5;too;many;cells;here
6;No opinion at all;;train
7;It will do;glad;train
"""


def test_inspection_reports_what_it_detected_and_counted(write):
    found = inspect_dataset(write("a.csv", SURVEY, "cp1252"), ReaderOptions(encoding="cp1252"))
    detected = found.files[0].detected
    assert (detected["encoding"], detected["separator"]) == ("cp1252", "semicolon")
    assert (found.modality, found.sample, found.label_columns) == (
        "text",
        ["answer"],
        {"mood": "mood"},
    )
    assert (found.rows, found.rejected, found.rejected_rows[0].line) == (6, 1, 7)
    assert (found.labels, found.unlabelled) == ({"mood": {"cross": 1, "glad": 4}}, {"mood": 1})
    assert found.splits == {"train": 5, "test": 1}
    assert found.labels_by_split["test"] == {"mood": {"cross": 0, "glad": 1}}


def test_leaks_and_conflicts_are_reported_and_kept(write):
    found = inspect_dataset(write("a.csv", SURVEY)).duplicates
    assert (found.repeated, found.across_splits, found.conflicting) == (2, 1, 1)
    assert found.examples == [
        "'What a fine café': a.csv line 3 (train, glad); a.csv line 5 (test, glad)",
        "'Never again, thanks': a.csv line 4 (train, cross); a.csv line 6 (train, glad)",
    ]


def test_a_numbered_label_is_not_taken_into_the_vector(write):
    rows = "".join(f"{n},{n / 7},{n / 3},{n % 2}\n" for n in range(10))
    found = inspect_dataset(write("a.csv", "id,x,y,kind\n" + rows))
    assert (found.sample, found.labels) == (["x", "y"], {"kind": {"0": 5, "1": 5}})


def test_a_separator_is_guessed_only_for_a_guessed_column(write):
    path = write("a.csv", "text,label\nso glad,joy;awe\noh no,fear\n")
    assert inspect_dataset(path).labels == {"label": {"awe": 1, "fear": 1, "joy": 1}}
    with pytest.raises(InputError, match="label_separator"):
        inspect_dataset(path, ReaderOptions(labels={"a": "label"}))


def test_unreadable_images_are_rejected_by_name(write, png, tmp_path):
    for name, content in {
        "cat/a.png": png(),
        "cat/b.png": png()[:-26],
        "dog/a.png": png(9),
    }.items():
        write(name, content)
    found = inspect_dataset(tmp_path)
    assert (found.rows, found.labels) == (2, {"label": {"cat": 1, "dog": 1}})
    assert found.rejected_rows[0].reason.startswith("cat/b.png: the image is damaged")


def test_a_starting_project_reads_its_files_under_one_attribute(write, tmp_path):
    paths = [
        write("in/survey.csv", SURVEY),
        write("in/no.tsv", "so very glad\t1,2\nnot so\t1\n" * 2),
    ]
    inspected = [(inspect_dataset(path), path) for path in paths]
    write_project(inspected, tmp_path / "project.yaml")
    project = load_project(tmp_path / "project.yaml")
    assert [(spec.name, open_spec(spec, "text").label_counts()) for spec in project.datasets] == [
        ("survey", {"mood": {"cross": 1, "glad": 4}}),
        ("no", {"mood": {"1": 4, "2": 2}}),
    ]
    with pytest.raises(ConflictError, match="already exists"):
        write_project(inspected, tmp_path / "project.yaml")


def test_no_project_is_written_without_labels(write, tmp_path):
    path = write("a.csv", "text\nso glad\n")
    with pytest.raises(InputError, match="No label column"):
        write_project([(inspect_dataset(path), path)], tmp_path / "project.yaml")
    assert not (tmp_path / "project.yaml").exists()


def test_the_contact_sheet_shows_each_label_as_the_encoder_sees_it(write, png, tmp_path):
    for name, grey in {"dark/1.png": 40, "dark/2.png": 40, "light/1.png": 180}.items():
        write(f"set/{name}", png(grey, (200, 100)))
    write_contact_sheet(tmp_path / "set", inspect_dataset(tmp_path / "set"), tmp_path / "sheet.png")
    with Image.open(tmp_path / "sheet.png") as sheet:
        pixels = np.asarray(sheet)
    dark, light = (np.argwhere((pixels == grey).all(axis=2)) for grey in (40, 180))
    assert (len(dark), len(light)) == (2 * 64 * 32, 64 * 32)
    assert dark[:, 0].max() < light[:, 0].min()


def test_dates_and_countries_are_not_taken_for_labels(write, tmp_path):
    reviews = "".join(f"r{n},2024-05-0{n % 2 + 1},It was so {n},{n % 5 + 1}\n" for n in range(10))
    answers = "".join(
        f"{'AB'[n % 2]};It is so {n};{'xy'[n % 2]};{'pq'[n % 2]}\n" for n in range(10)
    )
    paths = [
        write("shop.csv", "review_id,date,review,stars\n" + reviews),
        write("poll.csv", "Country;Comment;Laune;Welle\n" + answers),
    ]
    inspected = [(inspect_dataset(path), path) for path in paths]
    write_project(inspected, project := tmp_path / "p.yaml")
    assert [(spec.id, spec.labels) for spec in load_project(project).datasets] == [
        ("review_id", {"stars": "stars"}),
        (None, {"stars": "Laune"}),
    ]
    assert "# The labels of poll could also be in 'Welle'." in project.read_text()
    assert "were taken: Laune, Welle" in inspected[1][0].warnings[0]


def test_a_table_with_no_sample_column_is_said_to_have_none(write):
    path = write("a.csv", "id,label\nq,joy\nr,fear\n")
    assert "a.csv has no sample column" in inspect_dataset(path).warnings[0]
    assert "sample column" not in "".join(inspect_dataset(path, ReaderOptions(sample=[])).warnings)


def test_labels_that_were_merged_cells_before_saving_are_pointed_out(write):
    path = write("a.csv", "text,label\na a,joy\nb b,\nc c,fear\nd d,\n")
    assert "If its cells were merged in a workbook" in inspect_dataset(path).warnings[0]


def test_the_command_fails_when_no_row_is_accepted(write, tmp_path):
    path, project = write("a.csv", "file,label\ngone.png,x\n"), tmp_path / "p.yaml"
    result = CliRunner().invoke(build(), ["inspect", str(path), "-o", str(project), "--json"])
    assert (result.exit_code, project.exists()) == (1, False)
    assert "line 2: the image file 'gone.png' is missing" in json.loads(result.stdout)["error"]


@pytest.mark.parametrize("column", ["intent", "Absicht"])
@pytest.mark.parametrize("name", ["kind_{}", "{}"])
@pytest.mark.parametrize(("classes", "each"), [(150, 3), (1000, 2)])
def test_a_column_of_many_classes_is_found_by_its_repeats(write, column, name, classes, each):
    rows = (f"ask for thing {n},{name.format(n % classes)}\n" for n in range(classes * each))
    found = inspect_dataset(write("a.csv", f"query,{column}\n" + "".join(rows)))
    assert (found.sample, list(found.label_columns.values())) == (["query"], [column])
    assert [len(labels) for labels in found.labels.values()] == [classes]


def test_a_column_that_never_repeats_is_no_label(write):
    rows = "".join(f"ask for thing {n},ref{n}\n" for n in range(300))
    assert inspect_dataset(write("a.csv", "text,ticket\n" + rows)).label_columns == {}


def test_worded_ranges_and_dates_are_no_texts(write):
    bands = ["Less than 10 years", "10 to 19 years", "20 years or more"]
    rows = (f"{bands[n % 3]},{n + 1} March 2020,{n / 3},{'xy'[n % 2]}\n" for n in range(9))
    found = inspect_dataset(write("a.csv", "age,sold,area,town\n" + "".join(rows)))
    assert (found.modality, found.sample) == ("table", ["sold", "area", "town"])
    assert found.label_columns == {"age": "age"}


@pytest.mark.parametrize(
    ("columns", "values", "ratings"),
    [
        (["Valence"], range(-100, 101, 5), {"valence": "Valence"}),
        (["age"], range(18, 60), {"age": "age"}),
        (["score"], range(30), {"score": "score"}),
        (["rater_1", "rater_2"], np.arange(40) / 8, {"rating": ["rater_1", "rater_2"]}),
        (["stars"], range(1, 6), None),
        (["kind"], range(30), None),
        (["label"], range(100, 3000, 100), None),
    ],
)
def test_a_scale_of_many_steps_is_proposed_as_a_rating_and_codes_as_labels(
    write, columns, values, ratings
):
    cells = np.random.default_rng(0).choice(values, (300, len(columns)))
    rows = [f"This is remark {at}," + ",".join(map(str, row)) for at, row in enumerate(cells)]
    found = inspect_dataset(write("a.csv", "\n".join([",".join(["text", *columns]), *rows])))
    assert found.options.get("ratings") == (ratings and {"rating": ratings})
    assert list(found.label_columns.values()) == ([] if ratings else columns)
