"""Reading a verdict, reviewing rows, the union, and declaring what is known, on the gauges."""

import io
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.sensors import FIFTHS, THIRDS, measured
from tests.service.harness import Site
from tests.web.browsing import PHONE, forgive, go_to, overflow, press, settled

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def site(gauges, tmp_path_factory):
    """Its jobs are never run: a test looks at what the page has ordered."""
    with Site(tmp_path_factory.mktemp("settling")) as site:
        shutil.copytree(gauges / "home", site.home)
        site.server = site.serve("--no-worker")
        yield site


def manifest(site):
    return site.server.get("/v1/spaces/gauges").json()["manifest"]


def alter(page, pattern, change):
    """The server's own reply, after `change` has been at it."""

    def reply(route):
        body = route.fetch().json()
        change(body)
        route.fulfill(json=body)

    page.route(pattern, reply)
    page.reload()


@pytest.mark.parametrize("graded", [True, False], ids=["graded", "as release 0.1 stored it"])
def test_the_verdict_tells_harmful_from_harmless_and_names_labels_to_distrust(site, visit, graded):
    def worsen(body):
        thirds, fifths = body["manifest"]["taxonomies"]
        thirds["layers"][0]["labels"][0] |= {"f1": 0.2}
        forth, back = fifths["translations"]
        forth["score"]["doubts"] += [{"grade": "weak", "text": f"`review` {MARKUP} rows."}]
        back["labels"]["two"]["missing"] = 0.4
        reasons = ["a, level: too few held-out rows to judge: macro-F1 0.5.", "b: no row. Add."]
        verdict = body["manifest"]["verdict"]
        verdict |= {"grade": "weak", "reasons": [*reasons[::-1], *verdict["reasons"]]}
        verdict["grades"] = ["weak", "weak", *verdict["grades"]] if graded else []

    page = settled(visit(site.server, "space=gauges&view=verdict", **PHONE))
    expect(page.locator(".distrusted")).to_contain_text("None stands out")
    reasons = len(manifest(site)["verdict"]["reasons"])
    expect(page.locator(".findings strong")).to_have_text(["Harmless"] * reasons)
    alter(page, "**/v1/spaces/gauges%401", worsen)
    if graded:
        grades = ["Harmful"] * 3 + ["Harmless"] * reasons
        expect(page.locator(".findings strong")).to_have_text(grades)
    else:  # and none is made up
        expect(page.get_by_text("b: no row. Add.", exact=True)).not_to_have_class("weak")
    expect(page.locator(".findings li")).to_have_count(3 + reasons)
    expect(page.locator(".findings .weak").first).to_contain_text(f"review {MARKUP} rows.")
    expect(page.locator(".distrusted")).to_contain_text("high of thirds: hard to tell")
    assert "`" not in page.locator("main").inner_text() and overflow(page) == 0
    page.get_by_role("link", name="40% likely to have no counterpart in thirds").click()
    expect(page.get_by_role("heading", name="two → low")).to_be_visible()


def test_answers_outlast_slips_and_measure_the_accuracy(site, visit):
    rows = site.server.get("/v1/spaces/gauges/review?to=thirds&rows=20").json()["rows"]
    levels = measured(FIFTHS, 2).percent
    truth = [int(levels[row["row"] - 1] * 3 / 100) for row in rows]
    page = visit(site.server, "space=gauges&view=verdict")
    page.get_by_role("link", name="Review rows").click()
    heading = page.locator(".question h2")
    expect(heading).to_have_text("Row 1 of 20")
    for key in ("n", "Backspace", str(truth[0] + 1), "s", "n"):
        page.keyboard.press(key)
    page.get_by_role("button", name=THIRDS[truth[3]], exact=True).dblclick()
    expect(heading).to_have_text("Row 5 of 20")
    page.reload()
    expect(heading).to_have_text("Row 5 of 20")
    for label in truth[4:12]:
        page.keyboard.press(str(label + 1))
    page.route("**/review", lambda route: route.abort(), times=1)
    press(page, "Send now")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    forgive(page, "ERR_FAILED")
    press(page, "Discard")
    press(page, "Cancel")
    expect(page.get_by_text("11 answers not sent yet")).to_be_visible()
    press(page, "Send now")
    expect(page.get_by_text("Stored 11 answers")).to_be_visible()
    for label in truth[12:]:
        page.keyboard.press(str(label + 1))
    page.keyboard.press("Enter")
    expect(heading).to_have_text("Row 1 of 20")
    expect(page.locator(".intervals li")).to_have_count(2)
    assert page.evaluate("localStorage.length") == 0

    reviews = [each for each in manifest(site)["additions"] if each["kind"] == "review"]
    wanted = {row["row"]: THIRDS[label] for row, label in zip(rows, truth, strict=True)}
    del wanted[rows[1]["row"]]
    wanted[rows[2]["row"]] = None
    assert {a["row"]: a["label"] for review in reviews for a in review["answers"]} == wanted
    [last] = reviews[-1]["measured"]
    figures = f"{last['low']:.0%} to {last['high']:.0%}), on {last['rows']} random rows"
    expect(page.locator(".measured")).to_contain_text(figures)
    expect(go_to(page, "Verdict").locator(".measured")).to_contain_text(figures)
    scores = {each["score"]["from"]: each["score"] for each in reviews[-1]["translations"]}
    shares = [f"{scores[name]['expected_accuracy']:.0%}" for name in ("thirds", "fifths")]
    expect(page.locator(".expected strong")).to_contain_text(shares)


def test_a_review_shows_the_rows_own_picture_or_its_text(site, visit):
    def as_images(body):
        body["modality"] = "image"

    def as_texts(body):
        for row in body["rows"]:
            row["sample"] = MARKUP

    page = settled(visit(site.server, "space=gauges&view=manage"))
    alter(page, "**/review?*", as_texts)
    expect(go_to(page, "Review").locator("blockquote")).to_have_text(MARKUP)
    dot = io.BytesIO()
    Image.new("RGB", (2, 2)).save(dot, "PNG")
    page.route("**/image", lambda route: route.fulfill(body=dot.getvalue()))
    with page.expect_request("**/image") as asked:
        alter(page, "**/v1/spaces/gauges%401", as_images)
    expect(page.locator(".asked img")).to_have_js_property("naturalWidth", 2)
    rows, index, _ = asked.value.url.rsplit("/", 2)
    [row] = site.server.get(rows, params={"offset": index, "limit": 1}).json()["items"]
    origin = f"fifths, id {row['id']}. It has: {row['labels']['level'][0]}"
    expect(page.locator(".question")).to_contain_text(origin)


def test_the_pictured_union_is_the_one_that_a_merge_stores(site, visit):
    page = visit(site.server, "space=gauges&view=crosswalk&from=fifths&to=thirds", **PHONE)
    asked = "/v1/spaces/gauges/crosswalk{}?from=fifths&to=thirds"
    entry = site.server.get(asked.format("")).json()["attributes"]["level"]["five"]
    sure = round(100 * entry["evidence"]["high"]["confidence"] + 1e-9)
    expect(page.locator(".relations")).to_contain_text(f"five lies within high ({sure}% sure")
    with page.expect_download() as download:
        press(page, "Download as SSSOM")
    assert download.value.path().read_text() == site.server.get(asked.format(".sssom.tsv")).text
    pictured = page.locator(".union .part").all_inner_texts()
    assert overflow(page) == 0
    page.get_by_role("link", name="Merge into the union").click()
    press(page, "Merge")
    expect(page.locator(".jobs")).to_contain_text("merge: queued")
    [union] = [each for each in manifest(site)["additions"] if each.get("origin") == "union"]
    assert pictured == [label["name"] for label in union["layers"][0]["labels"]]

    def add_names(body):
        names = union | {"name": MARKUP, "origin": "names", "translations": []}
        body["manifest"]["additions"].append(names)

    alter(page, "**/v1/spaces/gauges%401", add_names)
    for view in ("Map", "Axes", "Verdict", "Manage", "Crosswalk", "Data", "Review"):
        expect(go_to(page, view).locator("main")).to_contain_text("unverified")
        assert page.get_by_role("alert").count() == overflow(page) == 0, view


def test_the_fit_form_states_order_ranges_and_definitions(site, visit, tmp_path):
    page = visit(site.server, "view=new", **PHONE)
    frame = measured(THIRDS, 1).drop(columns="percent")
    frame.to_csv(tmp_path / "bands.csv", index=False)
    page.locator(".drop input").set_input_files(tmp_path / "bands.csv")
    page.get_by_text("Order, ranges and definitions of label").click()
    page.get_by_label("They have an order").check()
    press(page, "Move high down")
    page.keyboard.press("Enter")
    expect(page.locator(".declared bdi")).to_have_text(THIRDS)
    typed = {"Up to: low": "33", "From: mid": "33", "Up to: mid": "6o", "Definition: high": MARKUP}
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("Name of the space").fill("bands")
    press(page, "Fit")
    expect(page.get_by_role("alert")).to_contain_text("mid in bands has “6o”, which is no number")
    page.get_by_label("Means no label").fill("unknown")  # which reads the dataset again
    with page.expect_response("**/inspection"):
        page.keyboard.press("Tab")
    settled(page).get_by_label("Up to: mid").fill("66.5")
    assert overflow(page) == 0
    with page.expect_response("**/v1/spaces") as ordered:
        press(page, "Fit")
    assert ordered.value.status == 202
    declared = {
        "order": THIRDS,
        "ranges": {"low": [None, 33], "mid": [33, 66.5]},
        "definitions": {"high": MARKUP},
    }
    assert ordered.value.request.post_data_json["taxonomies"] == {"bands": {"label": declared}}
