"""In Chromium and in Firefox: from an empty store to a merge that obeys a correction."""

import json

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from tests import sensors
from tests.service.harness import Site
from tests.web.drivers import in_chromium, in_firefox

CROPS, SIDE = 12, 24  # of each subject; pixels
# Where each subject lies in the two photographs that scikit-learn ships: file, top and left.
SUBJECTS = {
    "sky": ("china.jpg", 10, 420),
    "trees": ("china.jpg", 320, 420),
    "petals": ("flower.jpg", 150, 230),
}


def tables(folder):
    coarse = sensors.table(folder / "coarse.csv", sensors.THIRDS, 1)
    fine = sensors.table(folder / "fine.csv", sensors.FIFTHS, 2)
    return "//*[contains(@class, 'drop')]//input", coarse, fine, ("two", "high"), 2 * sensors.ROWS


def photographs(folder):
    """A folder for each dataset, which holds one for each label."""
    rng = np.random.default_rng(0)
    for subject, (file, top, left) in SUBJECTS.items():
        whole = Image.fromarray(load_sample_image(file))
        for place in (f"coarse/{'air' if subject == 'sky' else 'plants'}", f"fine/{subject}"):
            (folder / place).mkdir(parents=True, exist_ok=True)
            for at, (x, y) in enumerate(rng.integers(0, 70, (CROPS, 2)) + np.array([left, top])):
                whole.crop((x, y, x + SIDE, y + SIDE)).save(folder / place / f"{subject}{at}.jpg")
    control = "//label[normalize-space()='Choose a folder']/input"
    return control, folder / "coarse", folder / "fine", ("petals", "air"), 6 * CROPS


def button(text):
    return f"//button[normalize-space()='{text}']"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("browsers")) as site, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        site.server = site.serve()
        yield site


@pytest.fixture
def page(opened, site, tmp_path):
    with opened(f"{site.server.url}/", tmp_path) as page:
        yield page
    site.run("space", "delete", "mine", "--all", "--yes")
    site.cli("clean", "--yes")


# test_whole_job.py takes tables through Chromium, with every kind of correction.
@pytest.mark.parametrize(
    ("opened", "write"),
    [(in_firefox, tables), (in_firefox, photographs), (in_chromium, photographs)],
)
def test_the_download_obeys_a_correction_and_is_the_command_lines(site, page, write, tmp_path):
    control, coarse, fine, (label, wanted), count = write(tmp_path)
    page.wait("//h2[starts-with(., 'There is no space yet')]")
    for path in (coarse, fine):
        page.upload(control, path)
        page.wait(f"//section[@aria-label='{path.stem}']//p[contains(., 'read, 0 rejected')]")
    page.type("//input[@aria-label='Name of the space']", "mine")
    page.click(button("Fit"))
    page.click("//a[.='Check and correct the crosswalk']")
    page.click(button("Swap"))
    page.click(f"//td[starts-with(@title, '{label} to {wanted}:')]")
    page.wait(f"//*[@class='merged'][contains(., 'gives {wanted} to 0 of')]")
    page.click(button(f"Always {wanted}"))
    page.wait(button("Undo the rule"))
    page.click("//a[.='Data']")
    page.select("//select[@aria-label='Translate all to']", "coarse")
    page.click(button("Merge"))
    downloaded = page.download("//button[starts-with(., 'Download mine-')][contains(., 'merged')]")

    site.cli("merge", "mine", "--to", "coarse", "-o", tmp_path / "merged.csv")
    assert downloaded == (tmp_path / "merged.csv").read_bytes()
    rows = sensors.read_rows(downloaded.decode())
    (name,) = site.cli("space", "show", "mine")["axes"]
    own = [row for row in rows if json.loads(row[f"{name}_original"]) == [label]]
    assert len(rows) == count
    assert {(row[f"{name}_label"], row[f"{name}_decided_by"]) for row in own} == {(wanted, "rule")}
