"""From upload to download, and the states on the way."""

import csv
import re
import shutil
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.service.harness import Site
from tests.web.browsing import choose, fetched, forgive, go_to, press, settled
from tests.web.moods import write_table

KEY = "open sesame"


@pytest.fixture
def store(tmp_path):
    with Site(tmp_path) as site:
        yield site


def test_a_dataset_goes_from_upload_to_download_behind_a_key(store, sprites, visit):
    shutil.copytree(sprites.home, store.home)
    with sprites.table("hearts").open() as file:
        hearts = list(csv.DictReader(file))[:120]
    sides = [(row["file"], "west" if float(row["true_x"]) < 0.5 else "east") for row in hearts]
    table = write_table(store.folder / "t.csv", ["file", "side"], [*sides, ("gone.png", "west")])
    with zipfile.ZipFile(store.folder / "mine.zip", "w") as archive:
        archive.write(table, "labels.csv")
        for name, _ in sides:
            archive.write(sprites.folder / "hearts" / name, name)

    page = visit(store.serve(api_key=KEY))
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    go_to(page, "Data").locator("[type=file]").set_input_files(store.folder / "mine.zip")
    expect(page.get_by_text("120 rows read, 1 rejected.")).to_be_visible()
    choose(page, Labels_for_x="side")
    press(page, "Register")
    expect(page.get_by_text("Registered mine with 2 labels.")).to_be_visible()
    choose(page, Translate_to="ap")
    press(page, "Relabel")

    rows = fetched(page, "relabelled-to-ap-*.csv")
    assert [(row["file"], row["side"]) for row in rows] == sides
    assert {row["x_source"] for row in rows} == {"both"}
    truth = np.array([float(row["true_x"]) for row in hearts])
    assert abs(np.corrcoef(truth, [float(row["x_0"]) for row in rows])[0, 1]) > 0.9
    assert rows[truth.argmin()]["x_label"] == "left-ap"
    (rejected,) = fetched(page, "relabelled-to-ap-*.csv.rejected.csv")
    assert "gone.png" in rejected["reason"]

    go_to(page, "Map").locator("[type=file]").set_input_files(
        sprites.folder / "hearts" / hearts[truth.argmax()]["file"]
    )
    expect(page.locator(".landed")).to_contain_text(re.compile("right-ap.*right-hp.*mineeast"))
    dot = page.locator(".probe circle").bounding_box()
    assert dot["x"] > page.locator(".names").get_by_text("center-hp").bounding_box()["x"] + 100

    page.reload()  # the tab keeps the key, and the server keeps the job
    expect(go_to(page, "Data").locator(".jobs")).to_contain_text("120 rows written, 1 rejected.")


def test_jobs_wait_for_a_worker_and_can_be_cancelled(store, sprites, visit):
    shutil.copytree(sprites.home, store.home)
    page = settled(visit(store.serve("--no-worker", max_inline_examples=10), "view=data"))
    press(page, "Relabel")
    expect(page.get_by_role("alert")).to_contain_text("There is no dataset yet")
    press(page, "Merge")
    expect(page.locator(".jobs")).to_contain_text("Waiting for a worker")
    press(page, "Cancel")
    expect(page.locator(".jobs")).to_contain_text("merge: cancelled")

    page.get_by_label("Or use a stored one").select_option(label="squares (400 rows)")
    settled(page).get_by_label("Name of the new taxonomy").fill("again")
    press(page, "Register")
    expect(page.locator(".jobs")).to_contain_text("registration: queued")
    store.worker()
    expect(page.get_by_label("Its own taxonomy")).to_have_value("again")
    choose(page, Translate_all_to="again")
    press(page, "Merge")
    rows = fetched(page, "merged-to-again-*.csv")
    assert [row["dataset"] for row in rows[::400]] == ["ellipses", "squares", "again"]


def test_each_state_says_what_to_do_next(store, sprites, visit):
    server = store.serve("--no-worker", api_key=KEY)
    page = visit(server)
    for key in ("wrong ✗", KEY):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        if key != KEY:
            expect(page.get_by_role("alert")).to_contain_text("The key was refused")
    expect(page.get_by_text("labelspace demo")).to_be_visible()
    forgive(page, "401")

    store.cli("space", "import", sprites.exported)
    press(page, "Look again")
    expect(page.get_by_text("The store has none for this space")).to_be_visible()
    expect(page.locator(".names text")).to_have_count(16)
    page.locator("[type=file]").set_input_files(sprites.table("hearts"))
    expect(page.get_by_role("alert")).to_contain_text("Sample 0 cannot be used")
    (store.folder / "empty.csv").touch()
    go_to(page, "Data").locator("[type=file]").set_input_files(store.folder / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("empty.csv is empty")
    forgive(page, "422")

    page.goto(f"{server.url}/#space=sprite")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'sprites'?")
    # The space, its mappings and its rules are asked for at once, and one 404 shows the alert.
    while sum("404" in fault for fault in page.faults) < 3:
        page.wait_for_event("console")
    forgive(page, "404")

    page.goto(f"{server.url}/#space=sprites&view=verdict")
    expect(page.get_by_role("heading", name="Verdict")).to_be_visible()
    settled(page).context.set_offline(True)
    expect(go_to(page, "Crosswalk").get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    held = []
    page.route("**/crosswalk?*", lambda route: held.append(route))
    with page.expect_request("**/crosswalk?*"):
        press(page, "Try again")
    expect(page.get_by_role("status")).to_have_text("Working out the crosswalk…")
    held[0].continue_()
    expect(page.get_by_role("grid")).to_be_visible()
    forgive(page, "ERR_INTERNET_DISCONNECTED")


def test_a_space_of_vectors_with_one_axis_and_one_taxonomy(store, visit):
    sizes = np.random.default_rng(0).uniform(0, 3, 300)
    rows = [(size, -2 * size, ("low", "middle", "high")[int(size)]) for size in sizes]
    write_table(store.folder / "sizes.csv", ["a", "b", "size"], rows)
    (store.folder / "sizes.yaml").write_text(
        "{name: sizes, modality: vector, attributes: {size: {axes: 1}}, datasets: "
        "[{name: bands, path: sizes.csv, sample: [a, b], labels: {size: size}}]}"
    )
    store.cli("fit", store.folder / "sizes.yaml")
    page = settled(visit(store.serve("--no-worker")))
    expect(page.get_by_text("300 of 300 samples")).to_be_visible()
    for typed, shown in (("2.8, -5.6", "high"), ("0.2 -0.4", "low"), ("1, x", "x is not a number")):
        page.get_by_label("2 numbers").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(".landed strong, .landed .error")).to_contain_text([shown])
    expect(go_to(page, "Crosswalk").get_by_text("nothing to translate")).to_be_visible()
    expect(go_to(page, "Axes").get_by_text("Typical samples along size_0")).to_be_visible()
