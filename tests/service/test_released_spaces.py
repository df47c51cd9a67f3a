"""A stored space gives the answers that it gave in the release that fitted it."""

import json
import shutil

import pytest

from tests.service.harness import Site
from tests.service.make_spaces import answers
from tests.service.test_compatibility import FIXTURES, assert_holds


@pytest.mark.parametrize("name", ["spaces-1.zip"])
def test_crosswalks_probabilities_and_merges_are_those_of_its_release(tmp_path, name):
    with Site(tmp_path) as site:
        shutil.unpack_archive(FIXTURES / name, site.home)
        assert_holds(answers(site), json.loads((site.home / "expected.json").read_text()))
