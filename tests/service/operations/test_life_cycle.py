"""Taxonomies, rules and versions over a store's life, from the command line."""

import json
import os
import pty
import shutil
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
import yaml

import labelspace
from labelspace.errors import ConflictError
from labelspace_service.operations import jobs
from labelspace_service.operations.catalogue import spaces
from labelspace_service.operations.edits import additions
from labelspace_service.operations.rows import merging
from labelspace_service.settings import Settings
from labelspace_service.store.store import Store
from tests import sensors
from tests.sensors import FLAGS, ROWS, given_to, merged
from tests.service.harness import COMMAND, Site

RATED = ("--sample", "a,b,c,d", "--attribute", "level", "--ratings", "percent")


def add_links(site, name, taxonomy, labels):
    file = site.folder / "links.yaml"
    file.write_text(json.dumps({"level": {new: {taxonomy: old} for new, old in labels.items()}}))
    return site.cli("taxonomy", "add", "gauges", name, "--links", file)


def manifest_text(site):
    return json.dumps(site.cli("space", "show", "gauges")["manifest"])


def test_a_mistaken_taxonomy_goes_and_a_new_fit_keeps_all_else(tmp_path, new_database, gauges):
    with Site(tmp_path, new_database()) as site:
        site.cli("fit", gauges / "gauges.yaml")
        for name in ("hlaves", "halves"):
            site.cli("taxonomy", "add", "gauges", name, gauges / "halves.csv", *FLAGS)
        add_links(site, "ends", "halves", {"bottom": "under", "top": "over"})
        site.cli("calibrate", "gauges", gauges / "halves.csv", *RATED)
        site.cli("rule", "set", "gauges", "fifths", "thirds", "two", "high")
        site.cli("rule", "set", "gauges", "hlaves", "thirds", "over", "low")
        (tmp_path / "g.yaml").write_text("level: {a: {mean: -1, sd: 1}, b: {mean: 1, sd: 1}}")
        site.cli("taxonomy", "add", "gauges", "stated", "--gaussians", tmp_path / "g.yaml")
        before = merged(site)
        assert len(before) == 2 * ROWS + 120

        deleted = site.cli("taxonomy", "delete", "gauges", "hlaves", "--yes")
        assert (deleted["version"], deleted["revision"]) == (1, 8)
        assert "hlaves" not in manifest_text(site)
        rest = [row | {"space_revision": "8"} for row in before if row["dataset"] != "hlaves"]
        assert merged(site) == rest
        assert len(list(site.home.glob("mappings/*"))) == 3

        fitted = site.cli("space", "refit", "gauges")
        assert fitted["taxonomies"] == ["thirds", "fifths", "halves", "ends"]
        assert fitted["not_carried_over"] == ["taxonomy stated"]
        assert "old version's coordinates" in fitted["warnings"][-1]
        rows = merged(site)
        counts = Counter((row["dataset"], row["space_version"]) for row in rows)
        assert counts == {("thirds", "2"): ROWS, ("fifths", "2"): ROWS, ("halves", "2"): 60}
        assert given_to(rows, "two") == {("high", "rule")}
        estimates = [float(row["level_percent"]) for row in rows[:ROWS]]
        assert np.abs(estimates - sensors.measured(sensors.THIRDS, 1).percent).mean() < 8
        assert site.cli("taxonomy", "show", "gauges", "thirds")["links"][0]["same_as"] == "one"
        assert site.cli("space", "refit", "gauges")["revision"] == fitted["revision"] == 4


def test_links_rules_and_rows_follow_a_renamed_taxonomy(gauged, gauges):
    gauged.cli("taxonomy", "add", "gauges", "hlaves", gauges / "halves.csv", *FLAGS)
    gauged.cli("taxonomy", "add", "gauges", "later", gauges / "thirds.csv", *FLAGS)
    add_links(gauged, "ends", "hlaves", {"bottom": "under", "top": "over"})
    gauged.cli("rule", "set", "gauges", "fifths", "hlaves", "one", "over")
    before = merged(gauged, "gauges", "hlaves")
    assert "already" in gauged.refusal("taxonomy", "rename", "gauges", "hlaves", "ends")
    assert "'/'" in gauged.refusal("taxonomy", "rename", "gauges", "hlaves", "a/b")

    assert gauged.cli("taxonomy", "rename", "gauges", "hlaves", "halves")["revision"] == 5
    assert "hlaves" not in manifest_text(gauged)
    renamed = [row | {"dataset": row["dataset"].replace("hlaves", "halves")} for row in before]
    assert merged(gauged, "gauges", "halves") == [row | {"space_revision": "5"} for row in renamed]
    assert "Delete 'ends' first" in gauged.refusal("taxonomy", "delete", "gauges", "halves")


def test_a_taxonomy_is_replaced_whole_or_not_at_all(gauged, gauges):
    gauged.cli("taxonomy", "add", "gauges", "mine", gauges / "halves.csv", *FLAGS)
    add = ("taxonomy", "add", "gauges", "mine")
    assert "already" in gauged.refusal(*add, gauges / "fifths.csv", *FLAGS)
    single = sensors.table(gauged.folder / "single.csv", ["only"], 4)
    assert "two labels" in gauged.refusal(*add, single, *FLAGS, "--replace")
    assert {row["level_label"] for row in merged(gauged, "gauges", "mine")} >= {"under", "over"}

    assert gauged.cli(*add, gauges / "fifths.csv", *FLAGS, "--replace")["revision"] == 3
    rows = merged(gauged, "gauges", "mine")
    assert len(rows) == 3 * ROWS and {row["level_label"] for row in rows} <= {*sensors.FIFTHS, ""}


def test_a_registration_is_refused_if_a_taxonomy_went_meanwhile(gauged):
    add_links(gauged, "ends", "thirds", {"bottom": "low", "top": "high"})
    with closing(Store(Settings(home=gauged.home))) as store:
        opened = spaces.open_space(store, "gauges")
        gauged.cli("taxonomy", "delete", "gauges", "ends", "--yes")
        links = {"level": {"down": {"ends": "bottom"}, "up": {"ends": "top"}}}
        with pytest.raises(ConflictError, match="in the meantime"):
            additions.register(store, opened, additions.Placing(name="ways", links=links), None)


def test_a_taxonomy_stays_while_a_job_needs_it(gauged, gauges):
    gauged.cli("taxonomy", "add", "gauges", "mine", gauges / "halves.csv", *FLAGS)
    with closing(Store(Settings(home=gauged.home))) as store:
        order = merging.order_merge(store, "gauges", merging.MergeRequest(to="mine"))
        job = jobs.submit(store, order, jobs.Submission()).id
    before = gauged.artefacts()
    for verb, *more in (
        ["delete"],
        ["rename", "ours"],
        ["add", gauges / "thirds.csv", *FLAGS, "--replace"],
    ):
        assert job in gauged.refusal("taxonomy", verb, "gauges", "mine", *more)
    assert (gauged.artefacts(), gauged.cli("space", "show", "gauges")["revision"]) == (before, 1)


def test_a_fitted_taxonomy_is_renamed_or_left_out_by_a_new_fit(gauged):
    assert "space refit" in gauged.refusal("taxonomy", "delete", "gauges", "fifths")
    assert "space refit" in gauged.refusal("taxonomy", "rename", "gauges", "fifths", "fine")
    assert "'fifths'" in gauged.refusal("space", "refit", "gauges", "--without", "fiths")
    add_links(gauged, "ends", "fifths", {"bottom": "one", "top": "five"})
    gauged.cli("rule", "set", "gauges", "fifths", "thirds", "two", "high")

    renamed = gauged.cli("space", "refit", "gauges", "--rename", "fifths=fine")
    assert (renamed["taxonomies"], renamed["not_carried_over"]) == (["thirds", "fine", "ends"], [])
    assert given_to(merged(gauged), "two") == {("high", "rule")}
    (layer,) = gauged.cli("taxonomy", "show", "gauges", "fine")["layers"]
    assert layer["declared"]["order"] == sensors.FIFTHS
    alone = gauged.cli("space", "refit", "gauges", "--without", "fine")
    assert alone["not_carried_over"] == ["taxonomy ends", "rule for two of fine to thirds"]
    assert len(merged(gauged)) == ROWS and len(merged(gauged, "gauges@1")) == 2 * ROWS


def test_a_version_with_no_stored_project_is_fitted_again_from_its_manifest(gauged, gauges):
    gauged.cli("calibrate", "gauges", gauges / "halves.csv", *RATED)
    with closing(sqlite3.connect(gauged.home / "store.db")) as database, database:
        database.execute("UPDATE spaces SET project = NULL")  # as release 0.1 stored them
        database.execute("UPDATE alembic_version SET version_num = '0002'")
        database.execute("UPDATE additions SET dataset = NULL, options = NULL")
    fitted = gauged.cli("space", "refit", "gauges")
    assert fitted["not_carried_over"] == ["calibration of level"]
    assert "Calibrate again" in fitted["warnings"][-1]
    (link,) = gauged.cli("taxonomy", "show", "gauges@2", "fifths")["links"]
    assert (link["label"], link["same_as"]) == ("one", "low")


def test_a_stored_rule_holds_until_it_is_deleted_or_overruled(gauged, gauges):
    plain = given_to(merged(gauged), "five")
    assert "'five'" in gauged.refusal("rule", "set", "gauges", "fifths", "thirds", "fiv", "low")
    assert "'low'" in gauged.refusal("rule", "set", "gauges", "fifths", "thirds", "five", "lo")
    gauged.cli("rule", "set", "gauges", "fifths", "thirds", "five", "low")
    gauged.cli("rule", "set", "gauges", "fifths", "thirds", "FIVE", "high", "mid")
    assert [r["becomes"] for r in gauged.cli("rule", "list", "gauges")["items"]] == [
        ["high", "mid"]
    ]
    assert given_to(merged(gauged), "five") == {("high", "rule")}
    assert given_to(merged(gauged, "gauges", "fifths"), "five") == {("five", "original")}
    output = gauged.folder / "out.csv"
    asked = ("--taxonomy", "fifths", "--to", "thirds", "-o", output)
    gauged.cli("relabel", "gauges", gauges / "fifths.csv", *FLAGS, *asked)
    rows = sensors.read_rows(output.read_text())
    assert {row["level_decided_by"] for row in rows if row["label"] == "five"} == {"rule"}
    (rules := gauged.folder / "r.yaml").write_text("[{taxonomy: fifths, label: Five, rename: low}]")
    assert given_to(merged(gauged, "gauges", "thirds", "--rules", rules), "five") == {
        ("low", "rule")
    }

    gauged.cli("space", "export", "gauges", "-o", gauged.folder / "exported")
    loaded = labelspace.load(gauged.folder / "exported")
    table = loaded.relabel(
        {"label": ["five"]}, taxonomy="fifths", to="thirds", sample=[], labels={"level": "label"}
    ).table
    assert (loaded.revision, table["level_decided_by"].to_pylist()) == (2, ["rule"])
    gauged.cli("space", "import", gauged.folder / "exported", "--name", "copy")
    assert gauged.cli("rule", "list", "copy") == gauged.cli("rule", "list", "gauges")

    assert gauged.cli("rule", "delete", "gauges", "fifths", "thirds", "five")["revision"] == 3
    assert given_to(merged(gauged), "five") == plain
    assert "no rule" in gauged.refusal("rule", "delete", "gauges", "fifths", "thirds", "five")


def test_a_comparison_lists_the_rows_in_which_two_merges_differ(gauged):
    gauged.cli("space", "refit", "gauges")
    gauged.cli("rule", "set", "gauges@2", "fifths", "thirds", "two", "high")
    add_links(gauged, "ends", "thirds", {"bottom": "low", "top": "high"})
    pairs = zip(merged(gauged, "gauges@1"), merged(gauged, "gauges@2"), strict=True)
    expected = [
        (old["dataset"], old["id"], old["level_label"], new["level_label"])
        for old, new in pairs
        if old["level_label"] != new["level_label"]
    ]
    output = gauged.folder / "changed.csv"
    found = gauged.cli("space", "compare", "gauges@1", "gauges@2", "-o", output)
    rows = sensors.read_rows(output.read_text())
    assert [(r["dataset"], r["id"], r["before"], r["after"]) for r in rows] == expected != []
    assert [each["changed"] for each in found["rows"]] == [0, len(expected)]
    assert [(each["taxonomy"], each["added"]) for each in found["labels"]] == [
        ("ends", ["bottom", "top"])
    ]
    changed = [(each["label"], each["after"]) for each in found["counterparts"]]
    assert changed == [("two", "high")]


def test_clean_removes_only_what_no_version_uses(gauged, gauges):
    spare = gauged.cli("dataset", "add", gauges / "halves.csv")["id"]
    gauged.cli("calibrate", "gauges", gauges / "halves.csv", *RATED)
    gauged.cli("dataset", "append", "thirds", sensors.table(gauged.folder / "more.csv", ["x"], 5))
    kept, (space,) = gauged.artefacts(), gauged.home.glob("spaces/*")
    for name in ("a" * 16, "b" * 16):
        shutil.copytree(space, space.with_name(name))
    os.utime(space.with_name("a" * 16), (time.time() - 7200,) * 2)
    os.utime(space.with_name("b" * 16))  # as if its row were about to be written

    listed = gauged.cli("clean")
    assert ([each["id"] for each in listed["unused"]], listed["deleted"]) == ([spare, "a" * 16], [])
    assert "wrong database" in gauged.refusal(
        "clean", "--yes", database_url=f"sqlite:///{gauged.folder}/other.db"
    )
    gauged.cli("clean", "--yes")
    assert set(gauged.artefacts()) == {*kept, f"spaces/{'b' * 16}"} - {f"datasets/{spare}"}


def test_a_terminal_is_asked_before_a_deletion(gauged, gauges):
    gauged.cli("taxonomy", "add", "gauges", "mine", gauges / "halves.csv", *FLAGS)

    def answering(answer):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        command = [*COMMAND, "taxonomy", "delete", "gauges", "mine"]
        environment = os.environ | gauged.variables()
        done = subprocess.run(
            command, env=environment, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, text=True
        )
        os.close(ours), os.close(theirs)
        return done, gauged.cli("space", "show", "gauges")["taxonomies"]

    refused, left = answering(b"\n")
    assert (refused.returncode, left[-1]) == (1, "mine") and "its 60 rows" in refused.stderr
    assert answering(b"y\n")[1] == ["thirds", "fifths"]


def test_a_new_fit_keeps_the_direction_that_a_renamed_taxonomy_had(tmp_path):
    """Its declared order runs against the sensors, and goes with the taxonomy that is left out."""
    project = yaml.safe_load(sensors.write_project(tmp_path).read_text())
    project["taxonomies"]["fifths"]["level"]["order"] = sensors.FIFTHS[::-1]
    (tmp_path / "gauges.yaml").write_text(json.dumps(project | {"use_names": False}))
    with Site(tmp_path) as site:
        site.cli("fit", tmp_path / "gauges.yaml")
        site.cli("space", "refit", "gauges", "--without", "fifths", "--rename", "thirds=bands")
        for version in ("gauges@1", "gauges@2"):
            (top,) = site.cli("project", version, "--vector", "1,2,-1,3")["results"]
            assert top["coordinates"]["level"][0] < -1
