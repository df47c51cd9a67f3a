"""Columns that differ between datasets are found before a fit, and what is stated mends them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from labelspace.config.project import load_project
from labelspace.config.reader_options import ReaderOptions
from labelspace.data.dataset import open_dataset
from labelspace.errors import InputError
from labelspace.modalities import modality_named
from labelspace.modalities.sentinels import sentinels
from labelspace_service.cli.flags import ReaderFlags
from labelspace_service.cli.main import build


def people(seed, rows=80):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "height": rng.uniform(100, 200, rows).round(1),
            "mass": rng.normal(75, 15, rows).round(1),
            "sex": rng.integers(2, size=rows),
            "income": (rng.lognormal(10, 1, rows) * (rng.random(rows) < 0.7)).round(),
            "label": rng.choice(["x", "y"], rows),
        }
    )


def surveyed(first, second, modality="table", **stated):
    """The stored preprocessing, the second dataset's prepared rows, and all warnings."""
    datasets = {
        name: open_dataset(
            frame,
            ReaderOptions(sample=list(frame.columns.drop("label")), labels={"a": "label"}, **own),
            modality=modality,
        )
        for name, frame, own in (("a", first, {}), ("b", second, stated))
    }
    kind = modality_named(modality)
    inputs = kind.survey(datasets, None)
    prepared = kind.front(inputs, None)(next(datasets["b"].batches()).samples, "none")
    return inputs, prepared.values, " ".join(w for each in datasets.values() for w in each.warnings)


CHANGES = {
    "inches": ("height", lambda x: x / 2.54, {"convert": {"height": 2.54}}),
    "pounds": ("mass", lambda x: x * 2.205, {"convert": {"Mass": 1 / 2.205}}),
    "thousands": ("income", lambda x: x / 1000, {"convert": {"income": 1000}}),
    "offset": ("mass", lambda x: x + 273, {"convert": {"mass": {"plus": -273}}}),
    "letters": ("sex", lambda x: x.map({0: "F", 1: "M"}), {"recode": {"sex": {"f": 0, "m": 1}}}),
    "from one": ("sex", lambda x: x + 1, {"recode": {"sex": {"1": 0, "2": 1}}}),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("modality", ["table", "vector"])
def test_other_units_or_codes_stop_the_fit_until_they_are_stated(change, modality):
    column, changed, stated = CHANGES[change]
    other = people(1).assign(**{column: changed(people(1)[column])})
    cause = "No row of 'b'" if (change, modality) == ("letters", "vector") else "of 'b' holds"
    with pytest.raises(InputError, match=cause) as raised:
        surveyed(people(0), other, modality)
    assert set(re.findall("column '(\\w+)'", str(raised.value))) == {column}
    clean = surveyed(people(0), people(1), modality)[1]
    assert surveyed(people(0), other, modality, **stated)[1] == pytest.approx(clean, abs=1e-4)


def test_every_such_column_is_named_with_both_sides_values_and_a_remedy():
    first = people(0).assign(sex=people(0).sex.map({0: "F", 1: "M"}))
    other = people(1).assign(height=(people(1).height / 2.54).round(), sex=people(1).sex + 1)
    with pytest.raises(InputError) as raised:
        surveyed(first, other)
    _, height, sex = str(raised.value).splitlines()
    assert f"{first.height.min()} to {first.height.max()}" in height
    assert f"{other.height.min():g} to {other.height.max():g}" in height
    assert "`convert: {height: 2.54}`" in height
    assert "holds 'F', 'M', but 'sex' of 'b' holds '1', '2'" in sex
    inputs, _, warned = surveyed(first, other, as_is=["Height", "sex"])
    assert (inputs.vector_columns, warned) == (["height", "mass", "sex", "income"], "")


@pytest.mark.parametrize("seed", range(10))
def test_populations_that_differ_but_overlap_keep_their_columns(seed):
    other = people(seed + 100)
    other = other.assign(mass=other.mass + 30, height=other.height * 1.3, income=other.income * 4)
    notes = [f"visit {n % 10} to ward {n // 10}" for n in range(80)]
    inputs, _, warned = surveyed(people(seed).assign(note=notes), other.assign(note=notes))
    assert (len(inputs.vector_columns), warned) == (5, "")


def test_red_and_white_wines_keep_all_their_columns(shared_data):
    wines = pd.read_csv(shared_data / "truth" / "wine.csv").rename(columns={"truth": "label"})
    red, white = (wines[wines.group == each].drop(columns="group") for each in ("red", "white"))
    assert len(surveyed(red, white, "vector")[0].vector_columns) == 11


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("north", "south"),
        (2019, 2023),
        (pd.date_range("2019-01-01", periods=80), pd.date_range("2023-01-01", periods=80)),
        ([f"a{n % 20}" for n in range(80)], [f"b{n % 20}" for n in range(80)]),
    ],
    ids=["office", "year", "dates", "towns"],
)
def test_a_column_that_only_tells_the_datasets_apart_is_left_out_and_named(first, second):
    inputs, _, warned = surveyed(people(0).assign(where=first), people(1).assign(where=second))
    assert "where" not in inputs.vector_columns and "'where' is not used" in warned


@pytest.mark.parametrize("modality", ["table", "vector"])
def test_columns_of_other_names_are_not_joined_by_position(modality):
    other = people(1).rename(columns={"height": "Größe (cm)", "mass": "kg"})
    with pytest.raises(InputError, match="rename") as raised:
        surveyed(people(0), other, modality)
    stated = yaml.safe_load(re.search("`(rename.*?)`", str(raised.value))[1])
    assert stated == {"rename": {"Größe (cm)": "height", "kg": "mass"}}
    shuffled = surveyed(people(0), other[other.columns[::-1]], modality, **stated)[1]
    assert shuffled == pytest.approx(surveyed(people(0), people(1), modality)[1])


def test_two_embeddings_need_no_names_and_may_lie_apart():
    numbers = np.random.default_rng(0).normal(size=(40, 12))
    first = pd.DataFrame(numbers).add_prefix("e").assign(label="x")
    other = pd.DataFrame(numbers + 9).add_prefix("dim_").assign(label="x")
    assert surveyed(first, other, "vector")[1] == pytest.approx(numbers + 9)


SCALE, AGES = [1, 2, 3, 4, 5] * 3, list(range(18, 91))


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        *((SCALE, codes) for codes in ([-9, 98, 99], [8, 9], [-8, -1], [999])),
        *((AGES, codes) for codes in ([999], [-1], [-99, 9998])),
        (np.linspace(0, 10, 50), [-999, 99.9]),
        (np.linspace(-20, 35, 50), [-9999]),
        (range(11), [77, 88]),
        *((rest, []) for rest in (range(1, 100), range(-3, 4), [-1, 1], [-2, -1, 1, 2], [0, 99])),
        ([0, 100, 5000, 20_000, 99_999], []),
        ([*AGES, 99], []),
    ],
)
def test_a_code_for_no_answer_is_told_from_a_true_value(rest, codes):
    assert sentinels(np.array([*rest, *codes * 3], float)) == codes


def test_a_sentinel_is_missing_in_the_fit_and_in_later_rows():
    gaps = people(1).assign(mass=people(1).mass.mask(np.arange(80) % 8 == 0))
    expected = surveyed(people(0), gaps)[1]
    _, found, warned = surveyed(people(0), gaps.fillna(-999))
    assert found == pytest.approx(expected)
    assert "'mass' of 'b' holds -999 in 10 rows" in warned
    for missing in ([12345], {"mass": 12345}):
        assert surveyed(people(0), gaps.fillna(12345), missing=missing)[1] == pytest.approx(
            expected
        )
    assert surveyed(people(0), gaps.fillna(-999), as_is="mass")[1].shape == (80, 4)
    with pytest.raises(InputError, match=r"holds -999 in 10 rows.*`modality: table`"):
        surveyed(people(0), gaps.fillna(-999), "vector")


def test_inspect_compares_its_files_and_writes_one_modality(tmp_path):
    people(0).assign(sex=people(0).sex.map({0: "F", 1: "M"})).to_csv(
        tmp_path / "a.csv", index=False
    )
    people(1).assign(height=people(1).height / 2.54).to_csv(tmp_path / "b.csv", index=False)
    paths = [str(tmp_path / name) for name in ("a.csv", "b.csv", "p.yaml")]
    done = CliRunner().invoke(build(), ["inspect", *paths[:2], "-o", paths[2], "--json"])
    warnings = json.loads(done.stdout)["datasets"][1]["warnings"]
    assert ["convert" in warnings[0], "recode" in warnings[1]] == [True, True]
    assert load_project(paths[2]).modality == "table"


def test_the_flags_state_what_the_keys_do():
    flags = ReaderFlags(
        missing=["a=-9", "a=99"], recode=["b=1=M"], convert=["c=2.54", "d=1.8,32"], rename=["e=f"]
    )
    assert (
        flags.options().given()
        == ReaderOptions(
            missing={"a": [-9, 99]},
            recode={"b": {"1": "M"}},
            convert={"c": 2.54, "d": {"times": 1.8, "plus": 32}},
            rename={"e": "f"},
        ).given()
    )


def test_dates_that_could_have_the_day_or_the_month_first_are_asked_about(read, write):
    path = write("a.csv", "seen,paid,n,label\n01/01/2020,25/04/2020,1,x\n03/04/2020,,2,y\n")
    with pytest.raises(InputError, match=r"'03/04/2020' may have the day or the month.*day_first"):
        read(path, modality="table", sample=["seen", "n"])
    for stated, seen in (
        ({"sample": ["seen", "n"], "day_first": True}, "2020-04-03"),
        ({"sample": ["seen", "n"], "day_first": False}, "2020-03-04"),
        ({"sample": ["seen", "paid"]}, "2020-04-03"),
    ):
        assert read(path, modality="table", **stated).samples[1]["seen"] == seen
