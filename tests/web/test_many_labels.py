"""Taxonomies with more labels than the map can name or the heat map can show."""

import shutil
from itertools import product

import pytest
import yaml
from playwright.sync_api import expect

from tests.service.harness import Site
from tests.web.browsing import overflow, press, settled

PLACES = list(product(range(13), repeat=2))  # each taxonomy has one label at each
CROSSWALK = "view=crosswalk&from=shop&to=depot"


@pytest.fixture(scope="module")
def server(moods, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("many")) as site:
        shutil.copytree(moods.home, site.home)
        for name in ("shop", "depot"):
            labels = {
                f"{name} {x}/{y}.": {"mean": [(x - 6) / 4, (y - 6) / 4], "sd": [0.03]}
                for x, y in PLACES
            }
            (file := site.folder / f"{name}.yaml").write_text(yaml.safe_dump({"mood": labels}))
            site.cli("taxonomy", "add", "moods", name, "--gaussians", file)
        yield site.serve("--no-worker")


def test_the_map_names_some_of_each_taxonomy_and_any_that_is_chosen(server, visit):
    page = settled(visit(server))
    names = page.locator(".names text")
    assert {"shop", "depot"} <= {name.split()[0] for name in names.all_text_contents()}
    assert "depot 9/9." not in names.all_text_contents()
    assert page.locator(".means path, .minor path").count() == 2 * len(PLACES) + 55
    page.get_by_label("Labels of depot").click()
    page.get_by_label("Find in depot").fill(" 9/9")
    expect(page.locator(".labels label")).to_have_text(["depot 9/9."])
    page.get_by_label("depot 9/9.").check()
    expect(names.filter(has_text="depot 9/9.")).to_be_visible()


def test_any_pair_can_be_found_and_corrected(server, visit):
    page = settled(visit(server, CROSSWALK))
    rows = page.locator(".heat th[scope=row]")
    expect(page.get_by_text("20 of 169 rows and 20 of 169 columns")).to_be_visible()
    expect(page.locator(".heat .best")).to_have_count(20)
    page.get_by_label("Find in depot").fill("DEPOT 9/8")
    expect(page.get_by_title("shop 9/8. to depot 9/8.")).to_have_class("best")
    page.get_by_label("Find in shop").fill("no such")
    expect(page.get_by_text("No label has that in its name.")).to_be_visible()
    page.get_by_label("Find in shop").fill("8/3")
    expect(rows).to_have_text(["shop 8/3."])
    page.get_by_title("shop 8/3. to depot 9/8.").click()
    press(page, "Never depot 9/8.")
    expect(page.locator(".relations li")).to_contain_text(["Your rule: never depot 9/8."])

    page.set_viewport_size({"width": 360, "height": 740})
    settled(page.reload() and page)
    expect(page.get_by_title("shop 8/3. to depot 9/8.")).to_have_class("forbidden")
    assert overflow(page) == 0
