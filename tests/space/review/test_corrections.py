"""Every output obeys every correction, and a correction changes only what it speaks of."""

import numpy as np
import pytest

import labelspace
from tests import merges
from tests.merges import translated

SCHEMES = {"a": ["p", "q", "q", "r", "x"], "b": ["s", "t", "u", "(none)", ""]}


@pytest.fixture(scope="module")
def fitted():
    sides = merges.classes(SCHEMES, rows=200)
    return merges.fit(sides), sides


@pytest.fixture
def space(fitted):
    return merges.view(fitted[0])


def sheet_for(sides, label, answer, count=5):
    rows = np.flatnonzero(sides["a"].a == label)[:count]
    return rows, {"dataset": ["a"] * count, "id": list(map(str, rows)), "answer": [answer] * count}


def test_a_label_that_is_called_none_is_a_label(space, fitted):
    rows, sheet = sheet_for(fitted[1], "r", "(none)")
    others, lacking = sheet_for(fitted[1], "x", "(no label)")
    space.apply_review("b", {key: sheet[key] + lacking[key] for key in sheet})
    merged = translated(space, "a", "b")
    assert set(merged.y_decided_by[[*rows, *others]]) == {"review"}
    assert set(merged.y_label[rows]) == {"(none)"}
    assert merged.y_label[others].isna().all()


def test_the_union_obeys_answers(space, fitted):
    before = space.merge(union=True).to_pandas().y_label
    rows, answers = np.flatnonzero(before[:200] == "t")[:4], list("tttu")
    space.apply_review("b", {"dataset": ["a"] * 4, "id": list(map(str, rows)), "answer": answers})
    after = space.merge(union=True).to_pandas()
    assert set(after.y_decided_by[rows]) == {"review"}
    assert after.y_label[after.y_label != before].to_dict() == {rows[-1]: "u"}


def test_answers_that_show_the_fit_wrong_lower_the_verdict(space, fitted):
    assert space.verdict.grade == "good"
    sheet = space.review("b", 60).to_pandas()
    wrong = np.random.default_rng(0).choice(["s", "t", "u", "(none)"], len(sheet))
    space.apply_review("b", sheet.assign(answer=wrong))
    assert space.verdict.grade != "good"
    assert "a review found" in space.verdict.reasons[0]


def test_a_sheet_in_another_encoding_is_refused_with_the_remedy(space, tmp_path):
    (path := tmp_path / "r.csv").write_bytes("dataset,id,answer,note\na,1,s,é\n".encode("cp1252"))
    with pytest.raises(labelspace.InputError, match="encoding"):
        space.apply_review("b", path)
