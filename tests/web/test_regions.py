"""Boxes and spans, from an empty store to a downloaded merge."""

import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from labelspace.data.dataset import open_dataset
from tests.service.harness import Site
from tests.web.browsing import choose, go_to, press, settled


@pytest.fixture
def page(visit, region_backbones, tmp_path):
    """The page has no control for a backbone's folder, so its request gets the tiny one's."""

    def with_backbone(route):
        body = route.request.post_data_json
        if body:
            body["backbone"] = str(
                region_backbones / {"boxes": "vit", "spans": "bert"}[body["modality"]]
            )
        route.continue_(post_data=body)

    with Site(tmp_path) as site:
        page = visit(site.serve(allowed_paths=region_backbones))
        page.route("**/v1/spaces", with_backbone)
        yield page


def fit(page, files, read):
    page.locator(".drop input").set_input_files(files)
    expect(page.get_by_text(read)).to_have_count(2)
    page.get_by_label("Name of the space").fill("regions")
    press(page, "Fit")
    expect(page.get_by_role("heading", name="Verdict:")).to_be_visible()


def merged(page, **choices):
    choose(page, **choices)
    press(page, "Merge")
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile(r"^Download .*\.zip$")).click()
    return download.value.path()


def test_boxes(page, regions, tmp_path):
    zips = [shutil.make_archive(tmp_path / n, "zip", regions / n) for n in ("fine", "lumped")]
    fit(page, zips, "rows of boxes read, 0 rejected")
    expect(page.get_by_text("lumped does not annotate 'green'")).to_be_visible()
    shown = go_to(page, "Review").locator(".asked img")
    expect(shown).to_have_js_property("naturalWidth", 120)  # the whole picture, not the crop
    go_to(page, "Data")
    path = merged(page, Translate_all_to="fine", Format_of_the_merge="samples:yolo")
    found = open_dataset(path)
    assert found.parts[0].table.detected["format"] == "yolo"
    assert found.count() == sum(open_dataset(each).count() for each in zips)


def test_spans(page, regions):
    fit(page, [regions / "kinds.jsonl", regions / "tags.conll"], "rows of spans read, 0 rejected")
    expect(go_to(page, "Review").locator(".asked blockquote mark")).to_have_count(1)
    go_to(page, "Map").get_by_label("Your text").fill("we liked [[cocoa]] again")
    press(page, "Project")
    expect(settled(page).locator(".landed dd strong").first).to_have_text("drink")
    go_to(page, "Data").get_by_text("Rows and columns").click()
    page.get_by_label("Propose the spans").check()
    path = merged(page, Translate_all_to="kinds", Format_of_the_merge="samples:conll")
    assert "tea\tX\tproposed\tB-drink" in zipfile.ZipFile(path).read("train.conll").decode()
