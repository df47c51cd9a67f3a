"""The page says what it did, keeps the user's work, and can be shared as it is seen."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect

from labelspace.config.project import load_project
from labelspace.data.dataset import open_spec
from labelspace.modalities.base import Prepared
from labelspace.training.training_set import gather
from tests import sensors
from tests.sensors import FIFTHS, FLAGS, HALVES, THIRDS, measured
from tests.service.harness import Site
from tests.web.browsing import PHONE, choose, fetched, forgive, go_to, press, settled
from tests.web.moods import TAG
from tests.web.test_settling import alter
from tests.web.test_whole_job import line, saved


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("truth")) as site:
        site.server, site.names = site.serve(), (f"g{number}" for number in range(100))
        yield site


@pytest.fixture
def space(site, tmp_path):
    """The name of a fresh fit of the gauges, whose datasets are its own."""
    name = next(site.names)
    project = sensors.write_project(tmp_path)
    project.write_text(project.read_text().replace("name: gauges", f"name: {name}"))
    site.cli("fit", project)
    yield name
    for each in {each["name"] for each in site.cli("space", "list")["items"]}:
        site.cli("space", "delete", each, "--all", "--yes")
    site.cli("clean", "--yes")


@pytest.fixture
def open_view(site, space, visit):
    return lambda view, **options: settled(
        visit(site.server, f"space={space}&view={view}", **options)
    )


def upload(page, path):
    page.locator(".drop input").set_input_files(path)


def answer(page, count):
    """Gives the first label to so many rows, and returns each one's dataset."""
    datasets = []
    for _ in range(count):
        heading = page.locator(".question h2").inner_text()
        datasets.append(page.locator(".question .note").inner_text().partition(",")[0])
        page.keyboard.press("1")
        expect(page.locator(".question h2")).not_to_have_text(heading)
    return datasets


def answers_in(site, reference):
    added = site.cli("space", "show", reference)["manifest"]["additions"]
    return [(e["to"], a["dataset"]) for e in added if e["kind"] == "review" for a in e["answers"]]


def test_a_result_says_who_abstained_and_jobs_can_be_told_apart(open_view, tmp_path):
    rows = measured(THIRDS, 9, 40).drop(columns="percent")
    rows.loc[:2, "a"] = 500
    rows.to_csv(tmp_path / "new.csv", index=False)
    page = open_view("data")
    upload(page, tmp_path / "new.csv")
    expect(page.get_by_text("40 rows read")).to_be_visible()
    choose(page, Translate_to="fifths")
    page.get_by_label("Least probability of a label").fill("0.99")
    press(page, "Relabel")
    empty = sum(not row["level_label"] for row in fetched(page, "relabelled-to-fifths-*.csv"))
    said = f"{empty} rows got no label: "
    for words in (said, "3 are unlike the rows of the fit", f"{empty - 3} had no label that was"):
        expect(page.locator(".jobs")).to_contain_text(words)
    for to in ("thirds", "fifths"):
        choose(page, Translate_all_to=to)
        press(page, "Merge")
        assert "percent" in fetched(page, f"merged-to-{to}-*.csv")[0]
        expect(page.locator(".jobs li").first).to_contain_text(f"into {to}, csv, revision 0")


def test_a_comparison_has_a_target_and_tells_of_added_rows(site, space, open_view, tmp_path):
    shifted = measured(FIFTHS, 7, 200)
    shifted[sensors.SAMPLE] *= 0.8
    shifted.to_csv(tmp_path / "more.csv", index=False)
    site.cli("dataset", "append", "fifths", tmp_path / "more.csv")
    site.cli("space", "refit", space)
    expected = site.cli("space", "compare", f"{space}@1", f"{space}@2", "--to", "fifths")
    changed = expected["rows"][0]["changed"]
    page = open_view("manage")
    press(line(page, "Versions", f"{space}@1"), "Compare")
    assert changed > 0
    expect(page.locator(".jobs")).to_contain_text(
        f"thirds: {changed} of 150 rows changed label in fifths"
    )
    expect(page.locator(".jobs")).to_contain_text("in thirds. It has 200 more rows than before.")
    choose(page, Compare_merges_into="thirds")
    press(line(page, "Versions", f"{space}@1"), "Compare")
    expect(page.locator(".jobs")).to_contain_text("thirds: 0 of 150 rows changed label in thirds")

    def many(body):
        one = {"taxonomy": "a", "target": "b", "before": "x", "after": None}
        body["items"][0]["result"]["counterparts"] = [one | {"label": at} for at in range(49)]

    alter(page, "**/v1/jobs?limit=*", many)
    page.get_by_text("49 counterparts changed").click()
    expect(page.get_by_text("48 of a was closest to x")).to_be_visible()


def test_the_verdicts_table_has_the_scores_that_its_findings_quote(open_view):
    page = open_view("verdict")
    for name in ("thirds", "fifths"):
        finding = page.locator(".findings li", has_text=re.compile(f" {name}, level: .*F1"))
        figure = page.get_by_role("row", name=name).get_by_role("cell").last.inner_text()
        expect(finding).to_contain_text(f"macro-F1 {figure}")


def test_a_fit_reports_progress_before_and_while_it_embeds_files(sprites):
    project, reports, seen = load_project(sprites.folder / "project.yaml"), [], []

    def prepare(samples, cache):
        seen.append(reports[-1])
        return Prepared(np.zeros((len(samples), 1)), {})

    datasets = {spec.name: open_spec(spec, "image") for spec in project.datasets}
    gather(project, datasets, prepare, None, lambda *report: reports.append(report))
    assert seen[0] == ("Reading ellipses", 0, 400) and len(set(seen)) > 20


def test_a_fit_shows_in_every_view_and_is_ordered_once(site, space, open_view):
    page = open_view("manage")
    page.get_by_role("button", name="Fit again", exact=True).dblclick()
    expect(page.locator(".jobs")).to_contain_text(re.compile(r"In all \d+%, after \d+ s"))
    go_to(page, "Map")
    expect(page.get_by_role("link", name=f"Fitting {space}")).to_be_visible()
    expect(page.locator("#picker option")).to_contain_text([f"{space}@2", f"{space}@1"])
    expect(page.locator("#fitting")).to_be_empty()
    expect(page.get_by_label("Space", exact=True)).to_have_value(f"{space}@1")
    assert [job["kind"] for job in site.cli("job", "list")["items"] if job["space"] == space] == [
        "fit"
    ]


def test_cards_that_are_drafted_outlast_an_earlier_fit(site, open_view, tmp_path):
    page = open_view("new")
    upload(page, sensors.table(tmp_path / "first.csv", THIRDS, 1))
    expect(page.locator(".chips")).to_be_visible()
    page.get_by_label("Name of the space").fill("early")
    page.get_by_label("Split 80/10/10").check()
    press(page, "Fit")
    expect(page.locator(".jobs progress")).to_be_visible()
    upload(page, sensors.table(tmp_path / "second.csv", FIFTHS, 2))
    expect(page.get_by_role("link", name="early@1")).to_be_visible()
    expect(page.locator("#picker")).to_contain_text("early@1")
    expect(page.get_by_role("region", name="second")).to_contain_text("150 rows")
    assert site.cli("space", "show", "early")["manifest"]["datasets"][0]["rows"]["test"] == 15


def test_an_upload_takes_an_encoding_and_a_sheet_and_advice_names_controls(open_view, tmp_path):
    page = open_view("new")
    czech = measured(["hněv", "klid"], 1).drop(columns="percent")
    czech.to_csv(tmp_path / "czech.csv", index=False, encoding="cp1250")
    page.get_by_label("Encoding").fill("cp1250")
    upload(page, tmp_path / "czech.csv")
    expect(page.locator(".chips bdi")).to_have_text(["hněv", "klid"])
    press(page, "Remove")
    page.get_by_label("Encoding").fill("")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for sheet, names in (("Moods", THIRDS), ("Codes", [-1, 1])):
            measured(names, 1).drop(columns="percent").to_excel(book, sheet_name=sheet, index=False)
    upload(page, tmp_path / "book.xlsx")
    expect(page.get_by_role("alert")).to_contain_text("“Sheet”")
    forgive(page, "422")
    page.get_by_label("Sheet", exact=True).fill("Codes")
    press(page, "Read book.xlsx again")
    expect(page.locator(".warnings")).to_contain_text("“Means no label” or “Names for codes”")
    page.get_by_label("Names for codes").fill("-1=against, 1=for")
    page.keyboard.press("Tab")
    expect(page.locator(".chips bdi")).to_have_text(["against", "for"])
    (tmp_path / "empty.csv").touch()
    upload(page, tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_have_text(re.compile("empty.csv is empty. Check the file"))


def test_a_tab_that_gave_no_key_is_asked_for_one_and_not_told_off(open_view):
    page = open_view("verdict")
    page.route("**/v1/**", lambda route: route.fulfill(status=401, json={"detail": "No key."}))
    # Not by its link, which goes as soon as any request of the page's own is refused.
    page.evaluate("location.hash = location.hash.replace('view=verdict', 'view=manage')")
    expect(page.get_by_label("API key")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    forgive(page, "401")


def test_unsent_answers_outlast_renaming_new_rows_and_a_new_fit(site, space, open_view, tmp_path):
    site.cli(
        "taxonomy", "add", space, "hlaves", sensors.table(tmp_path / "h.csv", HALVES, 3), *FLAGS
    )
    page = open_view("review&to=hlaves")
    datasets = answer(page, 8)
    site.cli("taxonomy", "rename", space, "hlaves", "halves")
    for name, labels in (("thirds", THIRDS), ("fifths", FIFTHS)):
        site.cli("dataset", "append", name, sensors.table(tmp_path / "more.csv", labels, 8, 20))
    site.cli("space", "refit", space)
    page.goto(f"{site.server.url}/#space={space}@2&view=review")
    expect(page.get_by_text("8 answers not sent yet")).to_be_visible()
    press(page, "Send now")
    expect(page.get_by_text("Stored 8 answers")).to_be_visible()
    assert sorted(answers_in(site, f"{space}@2")) == [("halves", name) for name in sorted(datasets)]


def test_a_deletion_names_its_answers_and_the_others_can_be_sent(site, space, open_view, tmp_path):
    site.cli(
        "taxonomy", "add", space, "halves", sensors.table(tmp_path / "h.csv", HALVES, 3), *FLAGS
    )
    page = open_view("review&to=thirds")
    sent = answer(page, 20)
    page.keyboard.press("Enter")
    expect(page.locator(".question h2")).to_have_text("Row 1 of 20")
    unsent = answer(page, 12)
    shown = page.locator(".question").inner_text()
    page.reload()  # in the second round
    expect(page.locator(".question")).to_have_text(shown, use_inner_text=True)
    page.keyboard.press("Backspace")
    expect(page.locator(".question [aria-pressed=true]")).to_have_count(1)

    site.cli("merge", space, "--union", "-o", tmp_path / "union.parquet")
    press(line(go_to(page, "Manage"), "Taxonomies", "halves"), "Delete")
    dialog, lost = page.get_by_role("dialog"), unsent.count("halves")
    expect(dialog).to_contain_text(f"{sent.count('halves')} review answers, into thirds")
    expect(dialog).to_contain_text("the union 'union'")
    press(dialog, "Delete")
    expect(line(page, "Taxonomies", "halves")).to_have_count(0)
    assert 1 < lost < 11
    expect(go_to(page, "Review").get_by_text(f"{lost} unsent answers cannot go")).to_be_visible()
    press(page, "Send now")
    expect(page.get_by_text(f"Stored {12 - lost} answers")).to_be_visible()


def test_deleting_a_mistaken_addition_keeps_the_good_one(site, space, open_view, tmp_path):
    page = open_view("manage")
    good, bad = (sensors.table(tmp_path / f"{n}.csv", THIRDS, n, n) for n in (20, 5))
    for path, before, after in ((good, "thirds", "170"), (bad, "170", "175")):
        line(page, "Datasets", before).get_by_label("Add rows").set_input_files(path)
        expect(line(page, "Datasets", "joins the next fit")).to_contain_text(after)
    expect(line(page, "Datasets", "175")).to_contain_text("thirds (3 of 3)")
    line(page, "Datasets", "175").get_by_label("Add rows").set_input_files(good)
    expect(page.get_by_role("alert")).to_contain_text("already has every row of 20.csv")
    forgive(page, "409")
    press(line(page, "Datasets", "175"), "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(line(page, "Datasets", "joins the next fit")).to_contain_text("170")
    press(page, "Clear away what no version uses")
    expect(page.get_by_text("Nothing is unused")).to_be_visible()
    assert site.cli("space", "refit", space)["datasets"][0]["rows"]["train"] == 170


def test_a_new_union_takes_the_old_ones_place_and_rules(site, space, open_view, tmp_path):
    site.cli("merge", space, "--union", "-o", tmp_path / "first.parquet")
    (layer,) = site.cli("taxonomy", "show", space, "union")["layers"]
    site.cli("rule", "set", space, "union", "union", layer["labels"][-1]["name"], "top")
    table = sensors.table(tmp_path / "tail.csv", ["least", *["rest"] * 9], 3)
    site.cli("taxonomy", "add", space, "tail", table, *FLAGS)
    page = open_view("data")
    choose(page, Translate_all_to="@union")
    press(page, "Merge")
    assert "top" in {row["level_label"] for row in fetched(page, "merged-to-union-*.csv")}
    assert site.cli("space", "show", space)["taxonomies"] == ["thirds", "fifths", "tail", "union"]


def test_a_second_tab_hears_that_a_rule_was_undone(site, space, open_view):
    site.cli("rule", "set", space, "fifths", "thirds", "two", "high")
    first, second = (open_view("crosswalk&from=fifths&to=thirds&row=two&column=high") for _ in "ab")
    expect(second.get_by_text("Your rule: two is always high")).to_be_visible()
    press(first, "Undo the rule")
    expect(second.get_by_text("The model decides")).to_be_visible()


def test_an_unusable_space_merges_only_when_told_to(site, space, open_view, tmp_path):
    rows = measured(THIRDS, 3).assign(label=THIRDS * 50)
    for name in ("thirds", "fifths"):
        rows.sample(frac=1, random_state=len(name)).to_csv(tmp_path / f"{name}.csv", index=False)
    project = yaml.safe_load((tmp_path / "gauges.yaml").read_text())
    (tmp_path / "noise.yaml").write_text(json.dumps(project | {"same": [], "taxonomies": {}}))
    assert site.cli("fit", tmp_path / "noise.yaml")["verdict"] == "do-not-use"
    page = open_view("data")
    page.get_by_label("Space", exact=True).select_option(f"{space}@2")
    expect(page.locator(".caution")).to_contain_text("do-not-use")
    press(page, "Merge")
    expect(page.get_by_role("alert")).to_contain_text(
        "anyway: “Go ahead although it is do-not-use”"
    )
    forgive(page, "409")
    page.get_by_label("Go ahead although").first.check()
    press(page, "Merge")
    assert len(fetched(page, "merged-to-thirds-*.csv")) == 300


def test_an_export_says_what_it_holds(moods_server, visit):
    page = settled(visit(moods_server, "view=manage"))
    versions = page.get_by_role("region", name="Versions")
    for name, words, quotes in (("Export", "no sample as text", False), ("Back up", "whole", True)):
        path = saved(page, versions.get_by_role("button", name=name))
        expect(versions.get_by_role("listitem").first).to_contain_text(words)
        assert (TAG in zipfile.Path(path, "manifest.json").read_text("utf-8")) == quotes


def test_a_shared_address_shows_what_its_sender_saw(sprites_server, visit):
    def seen(page):
        ticks = settled(page).locator(".surface svg text").all_text_contents()
        return ticks, page.locator(".status").inner_text()

    page = settled(visit(sprites_server))
    assert "space=sprites%401" in page.url
    page.get_by_label("ellipses").uncheck()
    whole = seen(page)
    press(page, "Zoom in")
    page.locator(".surface").hover()
    page.mouse.down(), page.mouse.move(200, 200), page.mouse.up()
    expect(page).to_have_url(re.compile(r"zoom=1\.6%2C0\.(?!5%2C)"))
    other = visit(sprites_server, page.url.partition("#")[2])
    expect(other.get_by_label("ellipses")).not_to_be_checked()
    assert seen(other) == seen(page) != whole

    go_to(page, "Decoder").get_by_label("x_0").fill("1.5")
    expect(page).to_have_url(re.compile("at=1.5"))
    expect(visit(sprites_server, page.url.partition("#")[2]).get_by_label("x_0")).to_have_value(
        "1.5"
    )


def test_a_shared_axis_and_a_shared_cell_open_in_view(moods_server, visit):
    page = settled(visit(moods_server, "view=axes"))
    choose(page, Axis="mood_1")
    other = visit(moods_server, page.url.partition("#")[2])
    expect(other.get_by_role("heading", name="Labels at the ends of mood_1")).to_be_visible()
    choose(go_to(page, "Crosswalk"), From="crowd")
    press(page, "Swap")
    settled(page).locator(".heat tr:last-child td[title]").last.click()
    phone = settled(visit(moods_server, page.url.partition("#")[2], **PHONE))
    expect(phone.locator("[aria-selected=true]")).to_be_in_viewport(ratio=1)


def test_the_decoder_says_that_it_is_busy_and_shows_a_tiff(
    sprites_server, sprites, visit, tmp_path
):
    page, held = settled(visit(sprites_server, "view=axes")), []
    Image.open(sprites.images(1)[0]).save(tmp_path / "mine.tiff")
    page.route("**/decode", lambda route: held.append(route), times=1)
    upload(page, tmp_path / "mine.tiff")
    expect(page.get_by_role("status")).to_have_text("Drawing…")
    expect(page.get_by_alt_text("Your image")).to_have_js_property("naturalWidth", 64)
    held[0].continue_()
    settled(page)
