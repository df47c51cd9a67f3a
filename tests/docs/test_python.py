"""The example on the Python page."""

from pathlib import Path

from tests.docs.pages import Reader


def test_the_python_example_fits_merges_and_saves(site):
    reader = Reader(site)
    reader.follow("docs/python.md")
    printed = reader.output("labelspace.fit(")
    assert "{'level': ['high']}" in printed  # the projected sensors read a level of 0.9
    assert "[1200 rows x 4 columns]" in printed  # two fitted datasets and the registered one
    assert Path("levels/manifest.json").exists()
