"""A stored space keeps all that it had. Only the model's own guesses at a translation may move."""

import json
import shutil

import numpy as np
import pytest

import labelspace
from tests.service import make_edited_spaces, make_spaces
from tests.service.harness import Site
from tests.service.test_compatibility import FIXTURES, assert_holds

TRANSLATED = ("_label", "_probability", "_probabilities", "_decided_by", "_allowed")


@pytest.mark.parametrize(
    ("name", "made", "agreeing"),
    # Format 1 stored no translations, so they are estimated anew.
    [("spaces-1.zip", make_spaces, 0.85), ("spaces-2.zip", make_edited_spaces, 0.97)],
)
def test_coordinates_probabilities_rules_and_answers_are_those_of_its_release(
    tmp_path, name, made, agreeing
):
    with Site(tmp_path) as site:
        shutil.unpack_archive(FIXTURES / name, site.home)
        now = json.loads(json.dumps(made.answers(site)))
    same = []
    for key, old in json.loads((site.home / "expected.json").read_text()).items():
        if key.startswith("crosswalk"):
            for attribute, entries in old["attributes"].items():
                assert list(now[key]["attributes"][attribute]) == list(entries)
        elif key.startswith("merge"):
            for at, row in old.items() if isinstance(old, dict) else enumerate(old):
                new, guessed = now[key][at], [each for each in row if each.endswith(TRANSLATED)]
                label, decided = (next(e for e in row if e.endswith(TRANSLATED[n])) for n in (0, 3))
                assert_holds(new, row, key, but=guessed)
                if row[decided] in ("original", "review"):
                    assert (new[label], new[decided]) == (row[label], row[decided])
                elif row[label] is not None:
                    same.append(new[label] == row[label])
                assert (row[decided] == "rule") == (new[decided] == "rule")
        else:
            assert_holds(
                now[key], old, key, but=("labels", "decided_by") * key.startswith("counts")
            )
    assert np.mean(same) > agreeing


def test_an_export_of_format_2_is_saved_in_the_current_one_with_all_that_was_added(tmp_path):
    shutil.unpack_archive(FIXTURES / "spaces-2.zip", tmp_path)
    shutil.unpack_archive(tmp_path / "shapes-export.zip", tmp_path / "old")
    before = json.loads((tmp_path / "old/manifest.json").read_text())
    labelspace.load(tmp_path / "old").save(tmp_path / "new")
    after = json.loads((tmp_path / "new/manifest.json").read_text())
    assert (before["format_version"], after["format_version"]) == (2, 3)
    assert_holds(after, before, but=("format_version", "odds", "factors"))
    assert (tmp_path / "new/edits.json").read_text() == (tmp_path / "old/edits.json").read_text()
