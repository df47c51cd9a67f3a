"""Declaring, the union, SSSOM and reviews, from the command line and over HTTP."""

import io

import pandas as pd
import pytest

import labelspace
from tests import sensors
from tests.sensors import FIFTHS, FLAGS, THIRDS, given_to, merged
from tests.service.harness import Site


@pytest.fixture
def site(tmp_path, gauges):
    with Site(tmp_path) as site:
        site.cli("fit", gauges / "gauges.yaml")
        yield site


def answered(sheet):
    """With each of the thirds' rows labelled in fifths."""
    truth = sensors.measured(FIFTHS, 1).label
    return sheet.assign(answer=truth[sheet.row - 1].to_numpy())


def test_a_fit_states_what_each_translation_should_get_right(tmp_path, gauges):
    with Site(tmp_path) as site:
        stated = site.cli("fit", gauges / "gauges.yaml")["translations"]
        site.cli("report", "gauges", "-o", report := tmp_path / "report.html")
    assert [(each["from"], each["to"], each["attribute"]) for each in stated] == [
        ("thirds", "fifths", "level"),
        ("fifths", "thirds", "level"),
    ]
    assert f"{stated[0]['expected_accuracy']:.0%}" in report.read_text()


def test_answers_rules_and_the_union_survive_a_new_fit(site):
    sheet = site.folder / "review.csv"
    site.cli("review", "gauges", "--to", "fifths", "--rows", 20, "-o", sheet)
    answered(pd.read_csv(sheet)).to_csv(sheet, index=False)
    assert "with answers" in site.run("review", "gauges", "--to", "fifths", "-o", sheet).stderr
    done = site.cli("review", "gauges", "--to", "fifths", "--apply", sheet)
    assert (done["revision"], done["answers"], done["measured"][0]["rows"]) == (1, 20, 10)
    assert site.cli("merge", "gauges", "--union", "-o", site.folder / "u.csv")["to"] == "union"
    site.cli("taxonomy", "rename", "gauges", "union", "sevenths")
    site.cli("rule", "set", "gauges", "sevenths", "sevenths", "one", "lowest")
    site.cli("rule", "set", "gauges", "fifths", "thirds", "three", "--abstain")
    assert site.cli("space", "refit", "gauges")["not_carried_over"] == []
    rows = merged(site, "gauges@2", "fifths")
    reviewed = {
        row["id"]: row["level_label"] for row in rows if row["level_decided_by"] == "review"
    }
    assert reviewed == dict(pd.read_csv(sheet, dtype=str)[["id", "answer"]].to_numpy())
    assert given_to(merged(site, "gauges@2", "sevenths"), "one") == {("lowest", "original")}
    assert given_to(merged(site, "gauges@2", "thirds"), "three") == {("", "abstained")}
    site.cli("space", "export", "gauges@2", "-o", site.folder / "out")
    assert len(labelspace.load(site.folder / "out").manifest.additions[0].answers) == 20


def test_an_sssom_file_is_edited_and_given_back(site):
    path = site.folder / "map.sssom.tsv"
    for _ in range(2):
        table = site.cli("crosswalk", "gauges", "fifths", "thirds", "-o", path)
    assert table["attributes"]["level"]["one"]["relations"] == {"low": "narrower"}
    path.write_text(path.read_text().replace("thirds:level/low", "thirds:level/high"))
    assert given_to(merged(site, "gauges", "thirds", "--rules", path), "one") == {("high", "rule")}
    assert site.run("crosswalk", "gauges", "fifths", "thirds", "-o", path).exit_code == 1


def test_declarations_come_with_a_registration(site, gauges):
    ranges = site.folder / "ranges.yaml"
    ranges.write_text("level: {under: [0, 60], over: [50, 100]}")
    add = "taxonomy", "add", "gauges", "halves", gauges / "halves.csv", *FLAGS, "--ranges", ranges
    assert "'under' and 'over' overlap" in site.run(*add).stderr
    assert site.cli("space", "show", "gauges")["revision"] == 0
    ranges.write_text("level: {under: [0, 50], over: [50, 100]}")
    site.cli(*add)
    estimates = [float(row["level_estimate"]) for row in merged(site)[: sensors.ROWS]]
    assert pd.Series(estimates).corr(sensors.measured(THIRDS, 1).percent) > 0.95


def test_the_same_over_http(site):
    server = site.serve()
    base, asking = "/v1/spaces/gauges", {"to": "fifths", "rows": 12}
    sheet = answered(pd.read_csv(io.StringIO(server.get(f"{base}/review.csv", params=asking).text)))
    wrong = server.post(f"{base}/review.csv?to=fifths", content=sheet.assign(answer="six").to_csv())
    assert (wrong.status_code, "'six'" in wrong.json()["detail"]) == (422, True)
    right = server.post(f"{base}/review.csv?to=fifths", content=sheet.to_csv(index=False))
    assert (right.status_code, right.json()["revision"]) == (201, 1)
    assert "skos:broadMatch" in server.get(f"{base}/crosswalk.sssom.tsv?from=fifths&to=thirds").text
    with labelspace.connect(server.url, progress=False) as client:
        space = client.space("gauges")
        review = space.apply_review("fifths", answered(space.review("fifths", 12).to_pandas()))
        assert (space.revision, review.measured[0].rows) == (2, 12)
        rows = space.merge(union=True).to_pandas()
    assert all(
        own in allowed
        for own, allowed in zip(
            rows.level_label.dropna(), rows.level_allowed[rows.level_label.notna()], strict=True
        )
    )
    refused = server.post(f"{base}/merges", json={"union": True, "to": "fifths"})
    assert refused.status_code == 422
