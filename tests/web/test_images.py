"""The views of a space of images, checked against the sprites' true positions."""

import csv
import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.web.browsing import PHONE, go_to, overflow, press, settled

INK = """() => {
  const canvas = document.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const inked = d3.range(data.length / 4).filter((at) => data[4 * at + 1] < 255);
  return [inked.length, d3.mean(inked, (at) => at % canvas.width)];
}"""


def truth(sprites, shape):
    with sprites.table(shape).open() as file:
        return list(csv.DictReader(file))


def centre_of(picture):
    """Of the bright pixels, as shares of the width and the height."""
    pixels = np.asarray(Image.open(io.BytesIO(picture.screenshot())).convert("L"))[3:-3, 3:-3]
    down, across = np.nonzero(pixels > pixels.max() / 2)
    return across.mean() / pixels.shape[1], down.mean() / pixels.shape[0]


def test_filters_leave_the_rows_of_a_dataset_and_of_its_labels(sprites_server, sprites, visit):
    page = settled(visit(sprites_server))
    status, squares = page.locator(".status"), truth(sprites, "squares")
    expect(status).to_contain_text("800 of 800 samples")
    ink, middle = page.evaluate(INK)
    page.get_by_label("ellipses").uncheck()
    expect(status).to_contain_text("400 of 400 samples")

    page.locator(".names").get_by_text("far-left-hp").click(force=True)  # on the map itself
    left = [row for row in squares if row["column"] == "far-left-hp"]
    expect(status).to_have_text(re.compile(f"^{len(left)} of 400"))
    fewer, leftwards = settled(page).evaluate(INK)
    assert 0 < fewer < ink / 2 and leftwards < middle / 2

    page.get_by_label("Labels of hp").click()
    expect(page.get_by_label("far-left-hp")).to_be_checked()
    page.get_by_label("far-top-hp").check()
    corner = sum(row["row"] == "far-top-hp" for row in left)
    expect(status).to_have_text(re.compile(f"^{corner} of 400"))
    page.get_by_text(f"List the {corner} rows").click()
    expect(page.locator(".rows .sample")).to_contain_text(["y: far-top-hp"] * min(corner, 12))
    for _ in range(4):
        press(page, "Zoom in")
    expect(status).to_contain_text(f"Outside the frame: {corner} rows")
    press(page, "Reset")
    expect(status).not_to_contain_text("Outside")
    page.get_by_role("button", name="Clear labels").click()
    expect(page.get_by_label("Labels of hp")).to_be_focused()
    page.get_by_role("checkbox", name="ap", exact=True).uncheck()
    expect(status).to_contain_text("400 of 400 samples")
    expect(page.locator(".names text")).to_have_count(10)


def test_keys_and_the_mouse_reach_a_samples_image(sprites_server, sprites, visit):
    page = settled(visit(sprites_server))
    for _ in range(15):
        if not page.locator(".surface:focus").count():
            page.keyboard.press("Tab")
    for key in ["Shift+ArrowRight"] * 7 + ["Shift+ArrowUp"] * 5:
        page.keyboard.press(key)
    tip = page.get_by_role("tooltip")
    expect(tip).to_contain_text(re.compile("x: (far-)?right.*y: (far-)?top"))
    told = tip.inner_text()
    shape, key = re.search(r"(\w+), \w+, id (\d+)", told).groups()
    (row,) = (row for row in truth(sprites, shape) if row["id"] == key)
    expect(tip.locator("img")).to_have_attribute("alt", row["file"])
    across, down = centre_of(tip.locator("img"))
    assert across > 0.55 and down < 0.45

    ring = page.locator(".ring").bounding_box()
    page.keyboard.press("Escape")
    expect(tip).to_be_hidden()
    page.mouse.move(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
    expect(tip).to_have_text(told, use_inner_text=True)

    for _ in range(3):
        page.keyboard.press("+")
    expect(page.locator(".names").get_by_text("far-left-hp")).to_have_count(0)
    expect(tip).to_have_text(told, use_inner_text=True)  # zooming keeps the sample
    page.keyboard.press("0")
    expect(page.locator(".names text")).to_have_count(16)


def test_a_dropped_image_is_labelled_in_each_taxonomy(sprites_server, sprites, visit):
    row = min(truth(sprites, "squares"), key=lambda r: float(r["true_x"]) + float(r["true_y"]))
    page = settled(visit(sprites_server))
    dragged = page.evaluate_handle(
        """(bytes) => {
          const dragged = new DataTransfer();
          dragged.items.add(new File([new Uint8Array(bytes)], "a.png"));
          return dragged;
        }""",
        list((sprites.folder / "squares" / row["file"]).read_bytes()),
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dragged})
    expect(page.locator(".landed strong")).to_have_text(
        ["left-ap", "top-ap", "far-left-hp", "far-top-hp"]
    )
    expect(page.locator(".probe circle")).to_have_count(1)
    press(page, "Clear the marker")
    expect(page.locator(".probe circle, .landed *")).to_have_count(0)


def test_sliders_and_labels_move_the_decoded_sprite(sprites_server, sprites, visit, tmp_path):
    page = visit(sprites_server, "view=axes")
    picture = page.get_by_alt_text("The decoded image")

    def after(act):
        expect(picture).to_have_attribute("src", re.compile("blob"))
        before = picture.get_attribute("src")
        act()
        expect(picture).not_to_have_attribute("src", before)
        picture.evaluate("(image) => image.decode()")
        return centre_of(picture)

    left = after(lambda: page.get_by_label("x_0").fill("-1"))
    right = after(lambda: page.get_by_label("x_0").fill("1"))
    assert right[0] - left[0] > 0.15 and abs(right[1] - left[1]) < 0.08
    top = after(lambda: page.get_by_label("Go to a label of y").select_option(label="top-ap (ap)"))
    assert top[1] < right[1] - 0.08
    row = min(truth(sprites, "squares"), key=lambda row: float(row["true_x"]))
    own = sprites.folder / "squares" / row["file"]
    assert after(lambda: page.locator("[type=file]").set_input_files(own))[0] < 0.4
    assert centre_of(page.get_by_alt_text("Your image"))[0] < 0.4
    expect(page.get_by_text("An outlier")).to_have_count(0)
    Image.effect_noise((64, 64), 100).save(tmp_path / "noise.png")
    page.locator("[type=file]").set_input_files(tmp_path / "noise.png")
    expect(page.get_by_text("An outlier")).to_be_visible()


def test_the_heat_map_shows_the_crosswalk_and_rows_behind_a_cell(sprites_server, visit):
    page = settled(visit(sprites_server, "view=crosswalk"))
    page.get_by_role("button", name="Swap").click()
    page.get_by_label("Attribute").select_option("y")
    reply = sprites_server.get("/v1/spaces/sprites/crosswalk?from=hp&to=ap").json()["attributes"]
    columns = ["top-ap", "middle-ap", "bottom-ap"]
    expect(page.locator("th[scope=col]")).to_have_text([*columns, "closest"])
    for name, entry in reply["y"].items():
        row = page.get_by_role("row").filter(has=page.get_by_title(name, exact=True))
        shares = [str(round(100 * entry["probabilities"][each]) or "") for each in columns]
        expect(row.locator("td")).to_have_text([*shares, entry["best"]])

    page.get_by_label("Attribute").press("Tab")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=2)).to_have_text("top-hp → middle-ap")
    expect(page.locator(".sample")).to_contain_text(["y: top-hp"] * 6)
    assert centre_of(page.locator(".sample img").first)[1] < 0.5


def test_the_address_keeps_axes_labels_and_cells_through_back_and_forward(sprites_server, visit):
    page = settled(visit(sprites_server))
    page.get_by_label("Horizontal").select_option("y_0")
    page.get_by_label("Labels of hp").click()
    page.get_by_label("far-left-hp").check()
    expect(page.locator(".status")).to_contain_text(re.compile(r"^\d\d of 800"))
    press(go_to(page, "Crosswalk"), "Swap")
    page.get_by_title("left-hp to left-ap").last.click()
    page.keyboard.press("ArrowRight")
    expect(page.reload() and page.get_by_role("heading", level=2)).to_have_text(
        "left-hp → center-ap"
    )

    page.go_back()
    expect(page.get_by_text("Choose a cell")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("From")).to_have_value("ap")
    page.go_back()
    expect(page.locator(".status")).to_contain_text(re.compile(r"^\d\d of 800"))
    page.go_back()
    expect(page.locator(".status")).to_contain_text("800 of 800")
    expect(page.get_by_label("Horizontal")).to_have_value("y_0")
    page.go_forward()
    expect(page.locator(".status")).to_contain_text(re.compile(r"^\d\d of 800"))


def test_the_list_of_routes_needs_no_other_server(sprites_server, visit):
    page = visit(sprites_server)
    page.goto(f"{sprites_server.url}/docs")
    expect(page.get_by_text("/v1/spaces/{space}/merges")).to_be_visible()


@pytest.mark.parametrize("path", ["../routes.py", "%2e%2e/routes.py", "missing.js", "map", "%00"])
def test_only_the_explorers_own_files_are_served(sprites_server, path):
    reply = sprites_server.get(f"/static/{path}")
    assert (reply.status_code, reply.headers["content-type"]) == (404, "application/problem+json")


def test_every_view_fits_a_phone(sprites_server, visit):
    page = visit(sprites_server, **PHONE)
    for view in ("Crosswalk", "Decoder", "Data", "Verdict", "Manage", "Map"):
        assert overflow(go_to(page, view)) == 0, view
    go_to(page, "Crosswalk").locator("td[tabindex]").first.tap()
    expect(page.get_by_role("heading", level=2)).to_be_in_viewport()
    for view in ("Verdict", "Manage"):
        tables = go_to(page, view).locator(".scroll")
        assert set(
            tables.evaluate_all("(all) => all.map((t) => t.scrollWidth - t.clientWidth)")
        ) == {0}
    go_to(page, "Map").locator(".surface").tap(position={"x": 130, "y": 260})
    expect(page.get_by_role("tooltip").locator("img")).to_be_visible()
    assert overflow(page) == 0
