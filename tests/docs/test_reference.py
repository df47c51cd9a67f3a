"""The Python reference says what the docstrings say. `LABELSPACE_TEST_UPDATE=1` writes it anew."""

import inspect
import os

from tests.docs import reference
from tests.docs.pages import ROOT

PAGE = ROOT / "docs" / "reference" / "python.md"


def test_the_reference_is_current():
    if os.environ.get("LABELSPACE_TEST_UPDATE"):
        PAGE.write_text(reference.page(), encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == reference.page()


def test_every_public_name_has_a_docstring():
    named = reference.public()
    for name, value in reference.public().items():
        members = reference.members(value) if inspect.isclass(value) else {}
        named |= {f"{name}.{member}": function for member, function in members.items()}
    assert [name for name, value in named.items() if not value.__doc__] == []
