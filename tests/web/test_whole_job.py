"""From an empty store to a merged file with no terminal, and keeping the store afterwards."""

import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from tests import sensors
from tests.sensors import FIFTHS, FLAGS, ROWS, THIRDS, given_to, measured
from tests.service.harness import Site
from tests.web.browsing import choose, fetched, forgive, go_to, press, settled


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The tests share one server, and each leaves its store with no space."""
    with Site(tmp_path_factory.mktemp("whole")) as site:
        site.server = site.serve()
        yield site


@pytest.fixture
def page(site, visit):
    yield visit(site.server)
    for name in {each["name"] for each in site.cli("space", "list")["items"]}:
        site.cli("space", "delete", name, "--all", "--yes")
    site.cli("clean", "--yes")


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def line(page, section, text):
    return page.get_by_role("region", name=section).get_by_role("row").filter(has_text=text)


def test_two_tables_become_a_merge_that_obeys_a_correction(site, page, tmp_path):
    coarse = measured(THIRDS, 1).rename(columns={"label": "level"}).assign(type=["x", "y"] * 75)
    coarse.loc[4, "b"] = None
    (tmp_path / "coarse.csv").write_text(coarse.to_csv(index=False) + "1,2,3,4,low,6,x,8,9\n")
    fine = measured(FIFTHS, 2).drop(columns="percent").rename(columns={"label": "grade"})
    fine.to_excel(tmp_path / "fine.xlsx", index=False)
    page.locator(".drop input").set_input_files([tmp_path / "coarse.csv", tmp_path / "fine.xlsx"])
    first, second = (page.get_by_role("region", name=name) for name in ("coarse", "fine"))
    expect(second).to_contain_text("150 rows of vectors read")
    page.get_by_label("Attributes").fill("level")
    page.keyboard.press("Tab")
    choose(first, Labels_for_level="level")
    expect(first.locator(".chips bdi")).to_have_text(sorted(THIRDS))
    expect(first.get_by_role("row").last).to_contain_text("coarse.csv152")  # its line
    first.get_by_text("Sample: a, b, c, d, percent").click()
    first.get_by_label("percent", exact=True).uncheck()
    page.get_by_label("Name of the space").fill("levels")
    press(page, "Fit")
    expect(page.locator(".jobs progress")).to_be_visible()

    expect(page.get_by_role("heading", name="Verdict:")).to_be_visible()
    report = saved(page, page.get_by_role("button", name="Download the report"))
    assert "fine → coarse" in report.read_text()
    page.get_by_role("link", name="Check and correct the crosswalk").click()
    press(page, "Swap")
    page.get_by_title("two to high").click()
    twos = int((fine.grade == "two").sum())
    expect(page.locator(".merged")).to_contain_text(f"gives high to 0 of its {twos} rows")
    press(page, "Always high")
    expect(page.locator(".merged")).to_contain_text(f"gives high to {twos} of its {twos} rows")
    page.get_by_title("four to high").click()
    press(page, "Never high")
    expect(page.get_by_role("row", name="four")).to_contain_text("never high")
    page.get_by_title("one to mid").click()
    press(page, "No label")
    expect(page.locator(".merged")).to_contain_text(f"no label to {(fine.grade == 'one').sum()}")
    press(page, "Undo the rule")
    expect(page.get_by_text("The model decides")).to_be_visible()

    choose(go_to(page, "Data"), Translate_all_to="coarse")
    press(page, "Merge")
    rows = fetched(page, "levels-1-merged-to-coarse-*.csv")
    assert len(rows) == 2 * ROWS and rows == sensors.merged(site, "levels", "coarse")
    assert given_to(rows, "two") == {("high", "rule")}
    assert "high" not in dict(given_to(rows, "four"))
    assert given_to(rows, "one") == {("low", "model")}


def test_a_folder_of_images_is_uploaded_whole(site, page, sprites, tmp_path):
    names = ["süß", "x" * 120]
    for at, image in enumerate(sprites.images(6)):
        (folder := tmp_path / "pets" / names[at % 2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(image, folder)
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "pets")
    expect(page.locator(".chips li")).to_have_text([f"{name} 3" for name in names])
    expect(page.get_by_label("The images are")).to_be_visible()
    expect(page.get_by_label("The images are")).to_have_value("")
    site.cli("dataset", "export", "pets", "-o", tmp_path / "pets.zip")
    with zipfile.ZipFile(tmp_path / "pets.zip") as archive:
        stored = {archive.read(name) for name in archive.namelist() if name.endswith(".png")}
    assert stored == {image.read_bytes() for image in sprites.images(6)}


def test_the_store_is_kept_from_the_page(site, page, gauges, tmp_path):
    site.cli("fit", gauges / "gauges.yaml")
    for name in ("hlaves", "twice"):
        site.cli("taxonomy", "add", "gauges", name, gauges / "halves.csv", *FLAGS)
    press(page, "Look again")
    go_to(page, "Manage")
    dialog = page.get_by_role("dialog")
    for answer in ("Cancel", "Delete"):
        press(line(page, "Taxonomies", "twice"), "Delete")
        expect(dialog).to_contain_text("its 60 rows, in later merges")
        assert "twice" in site.cli("space", "show", "gauges")["taxonomies"]
        press(dialog, answer)
    expect(page.get_by_role("region", name="Taxonomies").get_by_role("row")).to_have_count(4)
    press(line(page, "Taxonomies", "hlaves"), "Rename")
    for name in ("thirds", "halves"):
        dialog.get_by_label("New name").fill(name)
        page.keyboard.press("Enter")
        if name == "thirds":
            expect(dialog.get_by_role("alert")).to_contain_text("already")
    expect(line(page, "Taxonomies", "halves")).to_be_visible()
    forgive(page, "409")

    more = sensors.table(tmp_path / "more.csv", THIRDS, 6, 25)
    line(page, "Datasets", "thirds").get_by_label("Add rows").set_input_files(more)
    expect(line(page, "Datasets", "joins the next fit")).to_contain_text("175")
    press(page, "Clear away what no version uses")
    expect(dialog.get_by_role("listitem")).to_contain_text(["dataset twice"])
    press(dialog, "Delete")
    expect(dialog).to_have_count(0)
    assert site.cli("dataset", "list")["total"] == 4
    site.cli("space", "refit", "gauges")

    page.goto(f"{site.server.url}/#space=gauges@2&view=manage")
    settled(page.reload() and page)
    choose(page, Compare_merges_into="thirds")
    press(line(page, "Versions", "gauges@1"), "Compare")
    expect(page.locator(".jobs")).to_contain_text("thirds: 0 of 175 rows changed label")
    exported = saved(page, line(page, "Versions", "gauges@2").get_by_role("button", name="Export"))
    press(line(page, "Versions", "gauges@2"), "Delete")
    expect(dialog).to_contain_text("taxonomy halves, in gauges@2")
    press(dialog, "Delete")
    expect(page.get_by_label("Space", exact=True)).to_have_value("gauges@1")
    page.get_by_role("link", name="New space").click()
    page.get_by_label("Import an exported space").set_input_files(exported)
    expect(page.get_by_label("Space", exact=True)).to_have_value("gauges@3")


def test_a_message_names_the_pages_controls_and_no_flag(page):
    words = page.evaluate(
        """async (message) => {
          const { failure } = await import("./static/dom.js");
          return failure({ message, expected: true }).innerHTML;
        }""",
        "Name it with --label. Give `--prefix new_`, or set `id` to '<b>--x'.",
    )
    assert words == (
        "<p>Name it with the “Labels for” list. Give “Prefix for new columns”, "
        "or set <code>id</code> to '&lt;b&gt;--x'.</p>"
    )


def test_labels_and_ratings_become_one_merge(site, page, tmp_path):
    measured(THIRDS, 1).drop(columns="percent").to_csv(tmp_path / "named.csv", index=False)
    rated = measured(THIRDS, 2).drop(columns="label").round(3)
    rated.to_csv(tmp_path / "rated.csv", index=False)
    page.locator(".drop input").set_input_files([tmp_path / "named.csv", tmp_path / "rated.csv"])
    card = page.get_by_role("region", name="rated")
    card.get_by_label("Ratings of label").fill("share=percent")
    page.keyboard.press("Tab")
    expect(card).to_contain_text("150 rows of vectors read")
    page.get_by_label("Name of the space").fill("shares")
    press(page, "Fit")
    expect(page.get_by_role("heading", name="Verdict:")).to_be_visible()
    expect(page.get_by_text("150 rated rows")).to_be_visible()
    ratings = go_to(page, "Ratings").get_by_role("region", name="label")
    expect(ratings.locator("[aria-label=text] text")).to_have_text(sorted(THIRDS))
    expect(ratings.get_by_role("row", name="high")).to_contain_text(re.compile(r"high8\d\."))
    go_to(page, "Review")
    expect(page.locator(".question")).to_contain_text("It has: share ")
    choose(page, Answer_in="label.share")
    asked = page.locator(".question .note").filter(has_text="named, id").inner_text()
    page.get_by_label(re.compile(r"label\.share, from")).fill("41.5")
    page.keyboard.press("Enter")
    press(page, "Send now")
    expect(page.locator(".measured")).to_contain_text("off by")
    for view in ("Map", "Manage", "Data"):
        go_to(page, view)
    choose(page, Translate_all_to="named")
    press(page, "Merge")
    rows = fetched(page, "shares-1-merged-to-named-*.csv")
    [answered] = [row for row in rows[:ROWS] if f"id {row['id']}." in asked]
    assert (answered["label_share"], answered["label_share_high"]) == ("41.5", "41.5")
    rows = rows[ROWS:]
    assert [float(row["label_share"]) for row in rows] == rated.percent.tolist()
    truth = measured(THIRDS, 2).label
    assert sum(truth == [row["label_label"] for row in rows]) > 0.93 * ROWS
