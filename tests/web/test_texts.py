"""The views of a space of texts, with markup in its names and with many labels."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, go_to, overflow, settled
from tests.web.moods import BAD, CROSS, CROWD, GLAD, GOOD, INJECTED, MOODS, PLAIN, SIGNS, TAG

BOXES = "(names) => names.map((name) => name.getBoundingClientRect().toJSON())"


def shows_as_text(page, selector, *words):
    for word in words:
        expect(page.locator(selector).filter(has_text=word).first).to_be_attached()
    assert page.locator(INJECTED).count() == 0


def test_markup_stays_text_in_every_view(moods_server, visit):
    page = settled(visit(moods_server))
    shows_as_text(page, ".names text", GLAD[:12], CROSS[:12], PLAIN, GOOD, BAD)
    page.get_by_label(f"Labels of {MOODS}").click()
    shows_as_text(page, ".filters label", MOODS, SIGNS, GLAD, CROSS, PLAIN)
    page.locator(".names").get_by_text(GLAD[:12]).hover(force=True)
    shows_as_text(page, "[role=tooltip]", GLAD, MOODS)
    page.locator(".surface").press("ArrowLeft")
    shows_as_text(page, "[role=tooltip] blockquote", TAG)

    page.get_by_label("Your text").fill("What an awful day. I hate it")
    page.keyboard.press("Enter")
    expect(page.locator(".landed strong")).to_contain_text([CROSS, BAD])
    shows_as_text(page, ".landed", MOODS)

    go_to(page, "Crosswalk").get_by_title(f"{CROSS} to {BAD}").click()
    expect(page.locator("[aria-selected]")).to_have_class("best")
    shows_as_text(page, ".sample", TAG, CROSS, MOODS)
    shows_as_text(page, "th", GLAD, CROSS, PLAIN, GOOD, BAD)
    shows_as_text(go_to(page, "Axes"), "td", TAG)
    shows_as_text(go_to(page, "Verdict"), "li", MOODS, SIGNS)
    shows_as_text(go_to(page, "Data"), "option", MOODS, SIGNS)
    shows_as_text(go_to(page, "Manage"), "td", MOODS, SIGNS)
    page.get_by_role("link", name="New space").click()
    page.get_by_label("Or use a stored one").select_option(label=f"{MOODS} (144 rows)")
    expect(page.locator(".chips li")).to_have_count(3)
    shows_as_text(page, ".chips li", GLAD, CROSS, PLAIN)


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desk", "phone"])
def test_fifty_names_never_overlap_and_any_left_out_are_counted(moods_server, visit, screen):
    page = settled(visit(moods_server, **screen))
    boxes = page.locator(".names text").evaluate_all(BOXES)
    for a, b in combinations(boxes, 2):
        apart = max(a["left"] - b["right"], b["left"] - a["right"])
        assert max(apart, a["top"] - b["bottom"], b["top"] - a["bottom"]) > -0.5, (a, b)
    plot = page.locator(".surface").bounding_box()
    assert all(
        plot["x"] <= box["left"] <= box["right"] <= plot["x"] + plot["width"] for box in boxes
    )
    unnamed = len(CROWD) + 5 - len(boxes)
    assert (unnamed > 0) == bool(screen)
    if unnamed:
        expect(page.locator(".status")).to_contain_text(f"No room to name {unnamed} labels")
    for view in ("Crosswalk", "Axes", "Data", "Verdict"):
        assert overflow(go_to(page, view)) == 0, view


def test_an_ellipse_spans_one_standard_deviation(moods_server, visit):
    """The crowd was registered with an sd of 0.5 on both axes."""
    page = settled(visit(moods_server))
    for name in (MOODS, SIGNS):
        page.get_by_role("checkbox", name=name, exact=True).uncheck()
    expect(page.locator(".outlines path")).to_have_count(len(CROWD))
    spans = page.evaluate(
        """() => {
          const plot = document.querySelector(".surface svg");
          const { width, height } = plot.querySelector(".outlines path").getBBox();
          const span = ({ invert }, pixels) => invert(pixels) - invert(0);
          return [span(plot.scale("x"), width), span(plot.scale("y"), -height)];
        }"""
    )
    assert spans == pytest.approx([1, 1], abs=0.01)
