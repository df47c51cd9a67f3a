"""The report, opened from a file in real Chromium."""

import base64
import csv
import io
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image

from labelspace.errors import InputError
from labelspace.report import write_report
from labelspace.space.extend.registration import from_gaussians
from labelspace.space.loaded import FrozenSpace
from labelspace.space.manifest import Calibration, Rating, Suspect, Verdict
from tests.service.harness import Site
from tests.web.browsing import PHONE, chromium, overflow, tab
from tests.web.moods import BAD, CROSS, GLAD, GOOD, INJECTED, MOODS, PLAIN, SIGNS, TAG, fit_moods

CELLS = "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()))"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def images(sprites, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("report")) as site:
        site.cli("space", "export", "sprites", "-o", site.folder / "space", home=sprites.home)
    return FrozenSpace.load(site.folder / "space")


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return FrozenSpace.load(fit_moods(tmp_path_factory).exported)


@pytest.fixture
def read(browser, tmp_path):
    with ExitStack() as tabs:

        def read(space, **options):
            write_report(space, tmp_path / "report.html")
            assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
            return tabs.enter_context(tab(browser, (tmp_path / "report.html").as_uri(), **options))

        yield read


def changed(space, **changes):
    return FrozenSpace(space.folder, space.manifest.model_copy(update=changes))


def cells(page, selector):
    return page.locator(f"{selector} tr").evaluate_all(CELLS)


def test_the_verdict_and_its_reasons_come_first(images, read):
    verdict = Verdict(grade="do-not-use", reasons=["One.", "Two."], grades=["do-not-use", "good"])
    page = read(changed(images, verdict=verdict))
    assert page.locator("h2").all_inner_texts() == [
        *("Verdict", "Labels", "Crosswalks", "Axes in use", "Along each axis"),
        *("Likely wrong labels", "Leakage"),
    ]
    assert page.locator(".verdict strong").inner_text() == "do-not-use"
    assert page.locator(".verdict li").all_inner_texts() == ["One.", "Two."]


def test_labels_have_their_counts_and_lie_in_their_true_order(images, sprites, read):
    with sprites.table("squares").open() as file:
        counts = Counter(row["column"] for row in csv.DictReader(file) if row["split"] == "train")
    table = "h3:has-text('x in hp') + div"
    page = read(images)
    names = ["far-left-hp", "left-hp", "center-hp", "right-hp", "far-right-hp"]
    assert [row[:2] for row in cells(page, table)[1:]] == [[n, str(counts[n])] for n in names]
    lefts = [band.bounding_box()["x"] for band in page.locator(f"{table} .band").all()]
    assert len(lefts) == 5 and min(np.diff(lefts)) > 20


def test_a_crosswalk_puts_the_outer_labels_together(images, read):
    header, *rows = cells(read(images), "details:has-text('hp → ap') .scroll:first-child")
    assert header == ["x", "left-ap", "center-ap", "right-ap", "closest"]
    assert [rows[0][0], rows[0][-1], rows[-1][-1]] == ["far-left-hp", "left-ap", "right-ap"]
    assert int(rows[0][1]) > 80 and int(rows[-1][3]) > 80
    assert all(abs(sum(int(cell or 0) for cell in row[1:-1]) - 100) <= 2 for row in rows)


def test_a_traversal_moves_the_sprite_across(images, read):
    source = read(images).get_by_alt_text("Decoded images along x_0").get_attribute("src")
    strip = np.asarray(Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))))
    centres = [np.average(range(64), weights=frame.sum(axis=0)) for frame in np.hsplit(strip, 9)]
    assert centres[0] + 5 < centres[4] < centres[8] - 5


def test_markup_stays_text_and_the_page_fits_a_phone(texts, read):
    example = texts.taxonomy(MOODS).layers[0].labels[0].examples[0]
    chances = {"probability": 0.01, "suggested_probability": 0.9}
    suspect = Suspect(example=example, attribute="mood", label=GLAD, suggested=CROSS, **chances)
    findings = texts.manifest.findings.model_copy(update={"suspects": [suspect] * 20})
    page = read(changed(texts, findings=findings), **PHONE)
    for section, words in {
        "verdict": [MOODS, SIGNS],
        "labels": [GLAD, CROSS, PLAIN, GOOD, BAD],
        "crosswalks": [f"{MOODS} → {SIGNS}", GLAD, GOOD, "crowd"],
        "along": [TAG],
        "suspects": [example.sample, f"{GLAD}\xa01%", f"{CROSS}\xa090%", "5 more"],
    }.items():
        text = page.locator(f"#{section}").text_content()
        assert [word for word in words if word not in text] == [], section
    assert page.locator(INJECTED).count() == 0
    assert overflow(page) == 0


def test_leakage_names_the_sample_that_two_datasets_share(texts, read):
    assert cells(read(texts), "#leakage > .scroll:first-of-type")[1:] == [[MOODS, SIGNS, "1"]]


def test_additions_are_shown_and_what_is_too_large_is_owned_up_to(images, read):
    bands = {f"band {at}": {"mean": [at / 100 - 1], "sd": [0.1]} for at in range(230)}
    rating = Rating(name="pixels", weights=[9], offset=32, rows=1234, r=0.98, rmse=1.5)
    additions = [
        from_gaussians(images, "fine", {"x": bands}),
        Calibration(attribute="x", ratings=[rating]),
    ]
    text = " ".join(read(changed(images, additions=additions)).inner_text("body").split())
    assert "Revision 2" in text and "x_pixels 1,234 0.98 1.50" in text
    assert "The 30 rarest labels are left out" in text and "4 crosswalks are left out" in text


@pytest.mark.parametrize(
    ("name", "remedy"), [("rows.csv", "ends in .html"), ("rows.csv/a.html", "Choose another")]
)
def test_a_bad_path_is_refused_and_nothing_is_overwritten(images, tmp_path, name, remedy):
    (tmp_path / "rows.csv").write_text("mine")
    with pytest.raises(InputError, match=remedy):
        write_report(images, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_it_needs_no_torch(images, tmp_path):
    script = (
        "import sys; from labelspace.report import write_report;"
        "from labelspace.space.loaded import FrozenSpace;"
        "write_report(FrozenSpace.load(sys.argv[1]), sys.argv[2]); print('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", script, images.folder, tmp_path / "new" / "report.html"]
    assert subprocess.check_output(command, text=True) == "False\n"
    assert (tmp_path / "new" / "report.html").exists()


def test_a_space_of_boxes_is_called_so(regions, tmp_path):
    with Site(regions) as site:
        site.cli("report", "paint", "-o", tmp_path / "report.html")
    assert "a space of boxes." in (tmp_path / "report.html").read_text()
