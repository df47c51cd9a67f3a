"""A merge can keep only each row's likeliest labels, in every interface."""

import json

import pandas as pd

import labelspace
import labelspace_service
from tests.sensors import merged


def test_each_interface_keeps_the_largest_of_the_whole_map(gauged):
    whole = merged(gauged, "gauges", "fifths")
    expected = [
        sorted(json.loads(row.pop("level_probabilities")).items(), key=lambda pair: -pair[1])[:2]
        for row in whole
    ]

    def pairs(cells):
        return [list(json.loads(cell).items()) for cell in cells]

    cut = merged(gauged, "gauges", "fifths", "--top-probabilities", 2)
    assert pairs([row.pop("level_probabilities") for row in cut]) == expected
    assert cut == whole
    stored = labelspace_service.load("gauges", home=gauged.home)
    remote = labelspace.connect(gauged.serve().url).space("gauges")
    for at, space in enumerate((stored, remote)):
        rows = space.merge(to="fifths", top_probabilities=2)
        assert rows.table["level_probabilities"].to_pylist() == expected
        space.merge(
            folder := gauged.folder / str(at), to="fifths", samples=True, top_probabilities=2
        )
        assert pairs(pd.read_parquet(folder / "train").level_probabilities) == expected
    assert len(stored.merge(to="fifths", top_probabilities=9).table["level_probabilities"][0]) == 5
    asked = "merge", "gauges", "-o", gauged.folder / "none.csv", "--top-probabilities", 0
    assert "top_probabilities" in gauged.refusal(*asked)
